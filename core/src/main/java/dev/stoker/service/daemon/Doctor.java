package dev.stoker.service.daemon;

import dev.stoker.board.Board;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Rlimit;
import dev.stoker.process.Bash;
import dev.stoker.process.Journal;
import dev.stoker.process.TaskProcesses;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.Source;
import dev.stoker.source.lab.Lab;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Checks the set-up. */
public final class Doctor {
    private static final long LOW_SPACE = 100 * Units.MIB;

    private final Workspace workspace;
    private final List<Finding> findings = new ArrayList<>();

    /** How much a finding matters. */
    public enum Level {
        OK,
        WARNING,
        PROBLEM
    }

    public record Finding(Level level, String subject, String text) {}

    private Doctor(Workspace workspace) {
        this.workspace = workspace;
    }

    public static List<Finding> examine(Workspace workspace) {
        Doctor doctor = new Doctor(workspace);
        doctor.check("home", doctor::home);
        doctor.check("queue", doctor::queue);
        doctor.check("board", doctor::board);
        doctor.check("gpus", doctor::gpus);
        doctor.check("bash", doctor::bash);
        doctor.check("agent", doctor::agent);
        return doctor.findings;
    }

    private void check(String subject, Consumer<BiConsumer<Level, String>> check) {
        try {
            check.accept((level, text) -> findings.add(new Finding(level, subject, text)));
        } catch (StokerException | UsageException e) {
            findings.add(new Finding(
                    Level.PROBLEM, subject, String.valueOf(e.getMessage()).replace('\n', ' ')));
        }
    }

    private void home(BiConsumer<Level, String> report) {
        Path home = workspace.home().prepare().directory();
        long free = Disk.freeBytes(home);
        Level level = free < Source.LEAST_SPACE ? Level.PROBLEM : free < LOW_SPACE ? Level.WARNING : Level.OK;
        report.accept(
                level,
                OsPaths.text(home)
                        + (free == Long.MAX_VALUE ? "" : ", " + Units.size(free) + " free")
                        + (level == Level.OK ? "" : "; `stoker clean` removes old logs"));
        if (Disk.isNetworked(home)) {
            report.accept(
                    Level.WARNING,
                    "it is on a network file system, which is safe but slow; a local STOKER_HOME is faster");
        }
        Disk.list(workspace.home().journals()).stream()
                .filter(journal -> journal.toString().endsWith(Journal.DAMAGED))
                .forEach(journal ->
                        report.accept(Level.WARNING, "a damaged journal is kept as " + OsPaths.text(journal)));
    }

    private void queue(BiConsumer<Level, String> report) {
        Optional<String> damage = workspace.queue().damage();
        report.accept(
                damage.isPresent() ? Level.PROBLEM : Level.OK,
                damage.map(found -> "damaged: " + found)
                        .orElseGet(() -> (workspace.isLab() ? workspace.address() + ", " : "intact, ")
                                + Text.count(workspace.jobs().count(), "job")));
    }

    private void board(BiConsumer<Level, String> report) {
        Board board = workspace.board();
        if (board.awaitUnlocked(Board.LOCK_PATIENCE)) {
            report.accept(Level.OK, OsPaths.text(board.directory()));
        } else {
            report.accept(Level.WARNING, board.describeLocked());
        }
        board.read(System.currentTimeMillis())
                .newer()
                .forEach(file -> report.accept(Level.PROBLEM, OsPaths.text(file) + " is from a newer Stoker"));
    }

    private void gpus(BiConsumer<Level, String> report) {
        Inventory inventory = workspace.sampler().inventory();
        report.accept(
                inventory.devices().isEmpty() ? Level.WARNING : Level.OK,
                inventory.hasDriver()
                        ? Text.count(inventory.devices().size(), "device") + " found"
                        : "no driver found; jobs run on the CPU unless --gpus or --ids names devices");
        for (Device device : inventory.devices()) {
            String fault = inventory.reading(device.key()).fault();
            if (fault != null) {
                report.accept(Level.PROBLEM, "GPU " + device.id() + ": " + fault);
            }
        }
        Admission.resolve(DeviceChoice.ANY, workspace.environment(), inventory);
    }

    private void bash(BiConsumer<Level, String> report) {
        String version = Captured.run(
                        List.of(Bash.path(), "--norc", "-c", "echo $BASH_VERSION"), Map.of(), Units.MINUTE)
                .text()
                .strip();
        boolean recent = version.matches("(4\\.4|[5-9]|\\d\\d).*");
        report.accept(
                recent ? Level.OK : Level.PROBLEM,
                Bash.path() + " " + version + (recent ? "" : "; Stoker needs 4.4 or later"));
        if (!Marks.fitIn(Rlimit.own(Rlimit.FILE_LOCKS).hard())) {
            report.accept(Level.WARNING, TaskProcesses.WITHOUT_MARKS);
        }
    }

    private void agent(BiConsumer<Level, String> report) {
        if (workspace.isLab()) {
            List<Lab.Member> members = workspace.lab().members();
            long live = members.stream().filter(member -> !member.silent()).count();
            report.accept(
                    live == 0 ? Level.WARNING : Level.OK,
                    live == 0 ? LabOperations.NO_AGENT : Text.count(live, "agent") + " of yours in the lab");
            members.stream()
                    .filter(member -> member.silent() && member.running() > 0)
                    .forEach(member -> report.accept(
                            Level.WARNING,
                            "the one on " + member.host() + " is silent, with "
                                    + Text.count(member.running(), "task")));
        } else {
            localAgent(report);
        }
        if (Machine.field(Path.of("/etc/systemd/logind.conf"), "KillUserProcesses=")
                .filter("yes"::equals)
                .isPresent()) {
            report.accept(
                    Level.WARNING,
                    "systemd ends your processes at logout; run the agent as a user unit, with lingering");
        }
    }

    private void localAgent(BiConsumer<Level, String> report) {
        Integer pid = new AgentControl(workspace).status().pid();
        boolean needed = workspace.jobs().unfinished().stream().anyMatch(job -> !job.foreground());
        if (pid == null && needed) {
            report.accept(Level.WARNING, "none is running, and jobs wait; `stoker agent start` starts one");
        } else {
            report.accept(Level.OK, pid == null ? "none is running, and none is needed" : "running as pid " + pid);
        }
    }
}
