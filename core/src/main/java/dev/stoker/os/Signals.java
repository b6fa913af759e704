package dev.stoker.os;

import java.util.function.IntConsumer;

/** Handlers for signals. One that the caller ignores, as under {@code nohup}, stays ignored. */
public final class Signals {
    private Signals() {}

    /** The handler gets the signal's number, on a thread of its own. */
    public static void on(IntConsumer handler, String... names) {
        for (String name : names) {
            // Javadoc would warn of an import of this class.
            sun.misc.Signal.handle(new sun.misc.Signal(name), signal -> handler.accept(signal.getNumber()));
        }
    }
}
