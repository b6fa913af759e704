package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.json.Json;
import dev.stoker.model.Counts;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.FileNoteStore;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Pool;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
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

    @Test
    void aByteOrderMarkHidesNoMachine() {
        AllocationLog allocationLog = allocationLog();
        String list = "printf '\\xef\\xbb\\xbf%s\\r\\n' $STOKER_POOL-0 $STOKER_POOL-1";

        assertThat(open("true", list, allocationLog).list())
                .extracting(Provider.Allocation::tag)
                .containsExactly(allocationLog.tag(0), allocationLog.tag(1));
    }

    private AllocationLog allocationLog() {
        return new AllocationLog(new FileNoteStore(folder.resolve("pool")), "test");
    }

    private Provider open(String start, String list, AllocationLog allocationLog) {
        return new Scripts.Config(start, list, "echo $STOKER_TAG >> stopped", folder.toString())
                .open(
                        new ProviderConfig.Context(
                                Map.of("PATH", "/usr/bin:/bin"), allocationLog, () -> folder, _ -> {}),
                        Launch.NONE);
    }

    private void startOne(String ending) {
        AllocationLog allocationLog = allocationLog();
        Provider scripts = open("echo $STOKER_TAG >> started; " + ending, "true", allocationLog);
        new Pool(scripts, allocationLog, new Pool.Settings(1, 1, 1, Units.HOUR, new Json()), _ -> {})
                .step(new Counts(Map.of(TaskState.QUEUED, 1)), Moment.now());
    }
}
