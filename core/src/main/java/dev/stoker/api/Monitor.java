package dev.stoker.api;

/** A stream of {@link Readings} that {@link Stoker#monitor} has started. */
public final class Monitor implements AutoCloseable {
    private final Runnable end;

    Monitor(Runnable end) {
        this.end = end;
    }

    /** Ends the stream. Once this returns, the listener is not called again. The listener itself may call it. */
    @Override
    public void close() {
        end.run();
    }
}
