package dev.stoker.model;

/** The records of a job that cannot be computed: the lines of its command file and the rows of its table. */
@FunctionalInterface
public interface Inputs {
    /** Separates the cells of a row; no command or argument can contain it. */
    String CELL_SEPARATOR = "\0";

    /** The names are stored. */
    enum Kind {
        LINES,
        ROWS,
        /** A task from {@code stoker add}: its line, or nothing for the job's template, and then each parameter's value. */
        ADDED,
        /** The arguments of each {@code stoker add}. */
        ADDITIONS
    }

    String get(Kind kind, int position);
}
