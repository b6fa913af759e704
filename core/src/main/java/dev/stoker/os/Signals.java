package dev.stoker.os;

import java.util.function.IntConsumer;
import sun.misc.Signal;

/** Handlers for signals. One that the caller ignores, as under {@code nohup}, stays ignored. */
public final class Signals {
    private Signals() {}

    /** The handler gets the signal's number, on a thread of its own. */
    public static void on(IntConsumer handler, String... names) {
        for (String name : names) {
            Signal.handle(new Signal(name), signal -> handler.accept(signal.getNumber()));
        }
    }
}
