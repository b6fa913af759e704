package dev.stoker.call;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** What a child JVM runs for each of its items. */
public interface Body extends Serializable {
    @Nullable
    Object apply(@Nullable Object item) throws Exception;
}
