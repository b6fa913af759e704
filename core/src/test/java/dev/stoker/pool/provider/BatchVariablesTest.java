package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.json.Json;
import dev.stoker.model.Counts;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.FileNoteStore;
import dev.stoker.pool.Pool;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The file with the user's variables, when no script gets to remove it. */
class BatchVariablesTest extends BatchFixture {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itGoesOnceTheAllocationIsKnownToHaveEnded(boolean byARunningPool) {
        AllocationLog allocationLog = new AllocationLog(new FileNoteStore(folder), "test");
        BatchProvider lsf = open(new Lsf(), "");
        Pool pool = new Pool(lsf, allocationLog, new Pool.Settings(1, 9, 1, Units.HOUR, new Json()), _ -> {});
        Counts oneTask = new Counts(Map.of(TaskState.QUEUED, 1));
        Runnable look = byARunningPool
                ? () -> pool.step(oneTask, Moment.in(calls().size() * Units.HOUR))
                : () -> Pool.stop(lsf, allocationLog, Pool.Scope.UNUSED);
        answer("bsub", 0, "", "");
        answer("bjobs", 0, "", "");
        pool.step(oneTask, Moment.now());

        answer("bjobs", 255, "", "LSF is down");
        look.run();
        answer("bjobs", 0, "9|RUN|" + allocationLog.tag(0) + "|-\n", "");
        look.run();
        assertThat(folder.resolve("0.env")).exists();

        answer("bjobs", 0, "", "");
        look.run();
        assertThat(folder.resolve("0.env")).doesNotExist();
    }
}
