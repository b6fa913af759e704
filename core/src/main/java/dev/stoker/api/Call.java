package dev.stoker.api;

import org.jspecify.annotations.Nullable;

/**
 * A function that runs in this JVM. Whatever it throws, the method that runs it throws too.
 *
 * @param <T> the result
 * @param <X> the checked exception, or {@link RuntimeException} if there is none
 */
@FunctionalInterface
public interface Call<T extends @Nullable Object, X extends Exception> {
    /**
     * Does the work.
     *
     * @return the result
     * @throws X if it fails
     */
    T call() throws X;
}
