package dev.stoker.api;

import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.service.embed.CallFailure;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the engine's exceptions into those of the API. A function's own pass as they are. */
final class Failures {
    private Failures() {}

    @SuppressWarnings("unchecked")
    static <T extends @Nullable Object, X extends Exception> T translating(Callable<T> work) throws X {
        try {
            return work.call();
        } catch (Exception e) {
            Throwable translated = translate(e);
            if (translated instanceof Error error) {
                throw error;
            }
            throw (X) translated;
        }
    }

    static Throwable translate(Exception failure) {
        String message = String.valueOf(failure.getMessage());
        return switch (failure) {
            case CallFailure call when call.getCause() != null -> withCaller(Objects.requireNonNull(call.getCause()));
            case CallFailure call when call.task().state() == TaskState.CANCELLED -> new CancellationException(message);
            case CallFailure call -> new TaskFailedException(message, new TaskResult(call.task()));
            case UsageException _ -> new IllegalArgumentException(message, failure.getCause());
            case dev.stoker.model.StokerException _ -> new StokerException(message, failure);
            default -> failure;
        };
    }

    /** The frames of the task, then those that led to it here. */
    private static Throwable withCaller(Throwable thrown) {
        Stream<StackTraceElement> here = Stream.of(new Throwable().getStackTrace())
                .dropWhile(frame -> !frame.getClassName().equals(Stoker.class.getName()));
        thrown.setStackTrace(
                Stream.concat(Stream.of(thrown.getStackTrace()), here).toArray(StackTraceElement[]::new));
        return thrown;
    }
}
