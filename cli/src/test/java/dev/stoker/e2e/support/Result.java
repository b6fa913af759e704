package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.json.Json;
import java.util.List;

/** A command that has ended. Its output is decoded by {@link Text}, so no byte is lost. */
public record Result(int code, String out, String err) {
    /** Fails the test, with the command's messages, unless it exited so. */
    public Result exits(int expected) {
        assertThat(code).as("exit code; stderr:%n%s", err).isEqualTo(expected);
        return this;
    }

    public Result succeeds() {
        return exits(0);
    }

    public List<String> lines() {
        return out.lines().toList();
    }

    public Json json() {
        return Json.parse(succeeds().out);
    }
}
