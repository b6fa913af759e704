package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Text;
import dev.stoker.os.Processes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** A command that runs in the background, with its output in files. */
public record Started(Process process, Path stdout, Path stderr) {
    public int pid() {
        return (int) process.pid();
    }

    public String out() {
        return Sandbox.read(stdout);
    }

    public String err() {
        return Sandbox.read(stderr);
    }

    public void signal(int signal) {
        assertThat(Processes.signal(pid(), signal)).isTrue();
    }

    public void send(String text) {
        try {
            process.getOutputStream().write(Text.encode(text));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Closes its stdin and waits for its end. */
    public Result finish() {
        try {
            process.getOutputStream().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return end();
    }

    /** Waits for its end with its stdin still open. */
    public Result end() {
        Sandbox.until(() -> assertThat(process.isAlive())
                .as("still running; stderr:%n%s", err())
                .isFalse());
        return new Result(process.exitValue(), out(), err());
    }
}
