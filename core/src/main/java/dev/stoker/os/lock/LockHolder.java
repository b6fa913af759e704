package dev.stoker.os.lock;

import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Finds the process behind a lock in {@code /proc/locks}. */
public final class LockHolder {
    private LockHolder() {}

    /**
     * A sentence that says who keeps {@code subject} locked, going by the write locks on these files. No file is opened,
     * since closing one would drop this process's own POSIX locks on it.
     */
    public static String describe(String subject, List<Path> files) {
        Optional<Integer> holder =
                files.stream().flatMap(file -> writer(file).stream()).findFirst();
        Optional<Processes.Stat> found = holder.flatMap(Processes::stat);
        if (found.isEmpty()) {
            return "another process keeps " + subject + " locked";
        }
        int pid = found.get().pid();
        boolean stopped = Machine.field(Path.of("/proc/" + pid + "/status"), "State:")
                .filter(state -> state.startsWith("T"))
                .isPresent();
        return "process " + pid + " (" + Text.printable(found.get().name()) + ")"
                + Processes.owner(pid).map(user -> " of " + user).orElse("") + " keeps " + subject + " locked"
                + (stopped ? ", and is stopped (`fg` or `kill -CONT " + pid + "` resumes it)" : "");
    }

    /** A line is {@code 1: POSIX ADVISORY WRITE PID MAJOR:MINOR:INODE START END}, and a waiter's has one more word. */
    private static Optional<Integer> writer(Path file) {
        try {
            // Btrfs and overlays give stat another device number than they give this list.
            String inode = ":" + Long.toUnsignedString((Long) Files.getAttribute(file, "unix:ino"));
            return Disk.text(Path.of("/proc/locks"))
                    .orElse("")
                    .lines()
                    .map(line -> line.split(" +", -1))
                    .filter(words -> words.length > 5 && words[3].equals("WRITE") && words[5].endsWith(inode))
                    .map(words -> Integer.valueOf(words[4]))
                    .filter(pid -> pid > 0 && pid != Self.pid())
                    .findFirst();
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
