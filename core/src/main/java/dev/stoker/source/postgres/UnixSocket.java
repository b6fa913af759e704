package dev.stoker.source.postgres;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** A connected Unix socket, with as much of {@link Socket} as the driver uses. */
final class UnixSocket extends Socket {
    private static final int BUFFER = 1 << 16;

    private final SocketChannel channel;
    private final Selector selector;
    private int timeout;

    UnixSocket(String path) throws IOException {
        channel = SocketChannel.open(UnixDomainSocketAddress.of(path));
        channel.configureBlocking(false);
        selector = Selector.open();
    }

    @Override
    public void connect(SocketAddress endpoint, int patience) {}

    @Override
    public boolean isConnected() {
        return true;
    }

    @Override
    public InputStream getInputStream() {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                int count;
                while ((count = channel.read(ByteBuffer.wrap(bytes, offset, length))) == 0 && length > 0) {
                    await(SelectionKey.OP_READ);
                }
                return count;
            }
        };
    }

    @Override
    public OutputStream getOutputStream() {
        return new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                ByteBuffer left = ByteBuffer.wrap(bytes, offset, length);
                while (left.hasRemaining()) {
                    if (channel.write(left) == 0) {
                        await(SelectionKey.OP_WRITE);
                    }
                }
            }
        };
    }

    @Override
    public void setSoTimeout(int millis) {
        timeout = millis;
    }

    @Override
    public int getSoTimeout() {
        return timeout;
    }

    @Override
    public void setTcpNoDelay(boolean on) {}

    @Override
    public void setKeepAlive(boolean on) {}

    @Override
    public int getSendBufferSize() {
        return BUFFER;
    }

    @Override
    public void close() throws IOException {
        try (channel;
                selector) {
            super.close();
        }
    }

    private void await(int operation) throws IOException {
        channel.register(selector, operation);
        if (selector.select(_ -> {}, timeout) == 0) {
            throw Thread.currentThread().isInterrupted()
                    ? new InterruptedIOException()
                    : new SocketTimeoutException("Read timed out");
        }
    }
}
