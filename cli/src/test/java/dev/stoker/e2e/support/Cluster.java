package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * A real Slurm with {@code MaxSubmitJobs=4}, and four GPUs on each of two nodes. Only the partition "both" has node2.
 * It requeues and schedules without the usual delays.
 */
public final class Cluster implements AutoCloseable {
    private static final String SCRIPT = Shell.quote(Sandbox.PROJECT + "/testing/slurm-up.sh");

    private final Sandbox daemons;
    private final Path directory;

    public Cluster() {
        assumeTrue(Self.uid() == 0, "only root can start Slurm");
        assumeTrue(Files.exists(Path.of("/usr/sbin/slurmdbd")), "Slurm is not installed");
        daemons = new Sandbox();
        directory = daemons.root.resolve("slurm");
        daemons.environment.putAll(Map.of(
                "SLURM_UP_MAX_SUBMIT",
                "4",
                "SLURM_UP_PORT",
                Integer.toString(10_000 + 5 * (Self.pid() % 1000)),
                "SLURM_UP_EXTRA",
                "AuthInfo=socket=" + directory + "/run/munge.sock,cred_expire=5\n"
                        + "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=2"));
        daemons.shell(SCRIPT + " start " + directory).succeeds();
    }

    public void admit(Sandbox box) {
        box.environment.put("SLURM_CONF", directory + "/etc/slurm.conf");
        box.environment.put(
                "CONTROLLER",
                Sandbox.read(directory.resolve("run/slurmctld.pid")).strip());
    }

    /** The settings of another cluster, which runs nothing. From there, {@code -M test} reaches this one. */
    public String otherCluster() {
        return "SLURM_CONF=" + directory + "/etc/login.conf";
    }

    /** Lets the controller go on, and ends every job. */
    public static void empty(Sandbox box) {
        box.shell("kill -CONT $CONTROLLER; scancel --me");
        box.processes().forEach(pid -> Processes.signal(pid, Processes.KILL));
        Sandbox.until(
                () -> assertThat(box.shell("scancel --me; squeue -h").out()).isEmpty());
    }

    @Override
    public void close() {
        daemons.shell(SCRIPT + " stop " + directory);
        daemons.close();
    }
}
