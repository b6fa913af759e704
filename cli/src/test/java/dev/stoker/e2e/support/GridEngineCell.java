package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.model.Shell;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** A real Grid Engine with four GPUs, which allows a user three jobs and schedules every second. It ends with its network. */
public final class GridEngineCell {
    public static final String PROGRAMS = "/usr/lib/gridengine";

    private final Path root;

    public GridEngineCell(Namespace network) {
        assumeTrue(Files.exists(Path.of(PROGRAMS, "sge_qmaster")), "Grid Engine is not installed");
        Sandbox daemons = new Sandbox();
        network.adopt(daemons);
        root = daemons.root.resolve("sge");
        Started cell = network.boot(
                daemons,
                "SGE_UP_INTERVAL=1 SGE_UP_MAX_JOBS=3 " + Shell.quote(Sandbox.PROJECT + "/testing/sge-up.sh") + " run "
                        + root + "; exit");
        Sandbox.until(
                () -> assertThat(root.resolve("settings.sh")).as(cell.err()).exists());
    }

    public void admit(Sandbox box) {
        box.environment.putAll(Map.of("SGE_ROOT", root.toString(), "SGE_QMASTER_PORT", "6444"));
        box.environment.merge("PATH", PROGRAMS, (path, programs) -> programs + ":" + path);
    }
}
