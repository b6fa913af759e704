package dev.stoker.cli.base;

import java.util.function.Predicate;

/** One thing that the command line does. */
public interface Verb {
    /** Returns the exit code. */
    int run(Invocation call);

    /** Which keys of {@code stoker.toml} make sense for this command, going by its own flags. */
    default Predicate<String> takesDefaults(Invocation call) {
        return _ -> true;
    }

    /** Whether a program and its arguments may follow {@code --}. */
    default boolean takesProgram() {
        return false;
    }
}
