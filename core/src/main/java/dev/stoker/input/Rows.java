package dev.stoker.input;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A table in some format, read as far as its header. */
interface Rows {
    List<String> columns();

    /** One cell per column, or null at the end. */
    @Nullable
    List<String> next();
}
