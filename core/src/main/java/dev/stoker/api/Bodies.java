package dev.stoker.api;

import dev.stoker.call.Body;
import dev.stoker.service.embed.CallRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Puts users' functions in the form that a task runs. */
final class Bodies {
    private Bodies() {}

    static CallRequest of(RemoteCall<?, ?> function) {
        return new CallRequest(
                Objects.requireNonNull(function, "function"), new Once(function), Collections.singletonList(null));
    }

    static <T extends @Nullable Object> CallRequest of(List<? extends T> items, RemoteFunction<T, ?, ?> function) {
        return new CallRequest(
                Objects.requireNonNull(function, "function"), new Each<>(function), new ArrayList<>(items));
    }

    /** Not a record, which a new JVM is slower to deserialize. */
    private static final class Once implements Body {
        private static final long serialVersionUID = 1L;

        private final RemoteCall<?, ?> function;

        Once(RemoteCall<?, ?> function) {
            this.function = function;
        }

        @Override
        public @Nullable Object apply(@Nullable Object item) throws Exception {
            return function.call();
        }
    }

    private static final class Each<T extends @Nullable Object> implements Body {
        private static final long serialVersionUID = 1L;

        private final RemoteFunction<T, ?, ?> function;

        Each(RemoteFunction<T, ?, ?> function) {
            this.function = function;
        }

        @Override
        @SuppressWarnings({"unchecked", "NullAway"})
        public @Nullable Object apply(@Nullable Object item) throws Exception {
            return function.apply((T) item);
        }
    }
}
