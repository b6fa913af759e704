package dev.stoker.model;

/** The records of a job that cannot be computed: the lines of its command file and the rows of its table. */
@FunctionalInterface
public interface Inputs {
    /** Separates the cells of a row; no command or argument can contain it. */
    String CELL_SEPARATOR = "\0";

    /** The names are stored. */
    enum Kind {
        LINES,
        ROWS
    }

    String get(Kind kind, int position);
}
