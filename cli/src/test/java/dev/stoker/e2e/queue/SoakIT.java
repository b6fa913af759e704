package dev.stoker.e2e.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.model.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A small run of {@code testing/soak}. */
class SoakIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void nothingIsLostSharedOrLeftWhileProcessesAreKilled() {
        box.environment.put("TMPDIR", box.work.toString());

        Result soak = box.shell(
                        Shell.quote(Sandbox.PROJECT.resolve("testing/soak").toString()) + " 200 1")
                .succeeds();

        assertThat(soak.out())
                .contains("200 tasks in 6 jobs")
                .containsPattern("killed: [1-9]\\d* agents, [1-9]\\d* keepers");
    }
}
