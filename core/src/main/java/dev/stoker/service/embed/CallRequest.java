package dev.stoker.service.embed;

import dev.stoker.call.Body;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A function to apply to each item, each in a task of its own.
 *
 * @param function as the user gave it
 * @param body applies it
 */
public record CallRequest(Serializable function, Body body, List<? extends @Nullable Object> items) {
    /** The class in which the function is written. */
    String origin() {
        String name = function.getClass().getName().split("\\$\\$Lambda", 2)[0];
        return name.substring(name.lastIndexOf('.') + 1);
    }
}
