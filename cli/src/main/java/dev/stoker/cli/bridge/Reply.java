package dev.stoker.cli.bridge;

import dev.stoker.json.Json;
import dev.stoker.view.Console;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Base64;

/** The messages that answer one request. Any thread may send one. */
record Reply(Console pipe, long request) {
    static final int VERSION = 1;

    void send(Json message) {
        synchronized (pipe) {
            pipe.line(message.put("version", VERSION).put("request", request).toString());
            pipe.flush();
        }
    }

    /** What a verb prints there arrives as messages. */
    Console console() {
        return new Console(stream("out"), stream("err"));
    }

    private OutputStream stream(String field) {
        return new OutputStream() {
            @Override
            public void write(int one) {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                byte[] part = Arrays.copyOfRange(bytes, offset, offset + length);
                send(new Json().put(field, Base64.getEncoder().encodeToString(part)));
            }
        };
    }
}
