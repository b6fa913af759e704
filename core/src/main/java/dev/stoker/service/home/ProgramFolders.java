package dev.stoker.service.home;

import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The private folders through which a Python program passes calls to its tasks. */
public final class ProgramFolders {
    private ProgramFolders() {}

    /** {@code under} is for one that other machines must reach. Otherwise it is in the home. */
    public static Path make(Workspace workspace, @Nullable String under) {
        boolean remote = under != null;
        Path parent = under != null
                ? OsPaths.of(under).normalize()
                : workspace.home().prepare().directory().resolve("python");
        String prefix = "calls-" + Text.digest(Text.encode(Machine.boot())).substring(0, 8) + "-";
        // Those of this machine whose process was killed. Another boot's may be another machine's, unless they are in
        // the home.
        for (Path old : Disk.list(parent)) {
            String name = String.valueOf(old.getFileName());
            if (name.matches("calls-\\w{8}-\\d{1,9}-\\w+")
                    && (name.startsWith(prefix) ? isGone(name.split("-", -1)[2]) : !remote)) {
                removeQuietly(old);
            }
        }
        return Disk.privateDirectory(parent.resolve(prefix + Self.pid() + "-" + Long.toHexString(Marks.fresh())));
    }

    private static boolean isGone(String pid) {
        return Processes.stat(Integer.parseInt(pid))
                .filter(Processes.Stat::alive)
                .isEmpty();
    }

    private static void removeQuietly(Path folder) {
        try {
            Disk.removeTree(folder);
        } catch (StorageException e) {
            // It is a colleague's, or a task still writes to it.
        }
    }
}
