package dev.stoker.cli.bridge;

import dev.stoker.cli.base.Verb;

/** A verb that goes on until it is done or the program says stop. Any thread may call these, even before it runs. */
interface Lasting extends Verb {
    /** The first call gives tasks their grace time, and the second kills them. */
    void stop();

    default void cancelTask(int index) {}
}
