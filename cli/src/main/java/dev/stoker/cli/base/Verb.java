package dev.stoker.cli.base;

/** One thing that the command line does. */
public interface Verb {
    /** Returns the exit code. */
    int run(Invocation call);

    /** Whether a program and its arguments may follow {@code --}. */
    default boolean takesProgram() {
        return false;
    }
}
