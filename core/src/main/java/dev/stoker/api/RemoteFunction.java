package dev.stoker.api;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A {@link RemoteCall} that takes an argument, which must be serializable too.
 *
 * @param <T> the argument
 * @param <R> the result
 * @param <X> the checked exception, or {@link RuntimeException} if there is none
 */
@FunctionalInterface
public interface RemoteFunction<T extends @Nullable Object, R extends @Nullable Object, X extends Exception>
        extends Serializable {
    /**
     * Does the work for one item.
     *
     * @param item the argument
     * @return the result
     * @throws X if it fails
     */
    R apply(T item) throws X;
}
