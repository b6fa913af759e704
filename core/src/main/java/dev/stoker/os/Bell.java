package dev.stoker.os;

/** Wakes a loop from another thread. */
public final class Bell implements AutoCloseable {
    private final Fd.Pipe pipe = Fd.pipe(Fd.NON_BLOCKING);

    public Fd fd() {
        return pipe.reader();
    }

    public synchronized void ring() {
        pipe.writer().write(new byte[1]);
    }

    public void clear() {
        pipe.reader().read(4096);
    }

    @Override
    public synchronized void close() {
        pipe.reader().close();
        pipe.writer().close();
    }
}
