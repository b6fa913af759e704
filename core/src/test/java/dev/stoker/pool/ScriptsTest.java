package dev.stoker.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.json.Json;
import dev.stoker.model.Counts;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScriptsTest {
    @TempDir
    Path folder;

    @Test
    void aMachineThatARefusedStartMadeIsStoppedBeforeThePoolGivesUp() {
        assertThatThrownBy(() -> startOne("echo no quota >&2; exit 1"))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("no quota");
        assertThat(folder.resolve("stopped")).hasSameTextualContentAs(folder.resolve("started"));
    }

    @Test
    void aStartThatAsksToBeTriedLaterHasMadeNothingToStop() {
        startOne("exit 75");
        assertThat(folder.resolve("started")).exists();
        assertThat(folder.resolve("stopped")).doesNotExist();
    }

    private void startOne(String ending) {
        Tags tags = new Tags(new FileNotebook(folder.resolve("pool")), "test");
        Scripts.Commands commands = new Scripts.Commands(
                "echo $STOKER_TAG >> started; " + ending, "true", "echo $STOKER_TAG >> stopped", folder.toString());
        Scripts scripts = new Scripts(commands, Map.of("PATH", "/usr/bin:/bin"), tags, Launch.NONE);
        new Pool(scripts, tags, new Pool.Settings(1, 1, 1, Units.HOUR, new Json()), _ -> {})
                .step(new Counts(Map.of(TaskState.QUEUED, 1)), 0);
    }
}
