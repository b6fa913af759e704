package dev.stoker.api;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A function that runs in another JVM. What it captures and what it returns must be serializable. Static fields have
 * their initial values there.
 *
 * @param <T> the result
 * @param <X> the checked exception, or {@link RuntimeException} if there is none
 */
@FunctionalInterface
public interface RemoteCall<T extends @Nullable Object, X extends Exception> extends Call<T, X>, Serializable {}
