package dev.stoker.service.home;

import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The private folders through which a Python program passes calls to its tasks. */
public final class ProgramFolders {
    private ProgramFolders() {}

    /** {@code under} is for one that other machines must reach. Otherwise it is in the home. Those of killed processes are removed. */
    public static Path make(Workspace workspace, @Nullable String under) {
        boolean remote = under != null;
        Path parent = under != null
                ? OsPaths.of(under).normalize()
                : workspace.home().prepare().directory().resolve("python");
        String boot = "calls-" + digest(Machine.boot()) + "-";
        // A pid means something only in its own container.
        String container = boot + digest(pidNamespace()) + "-";
        for (Path old : Disk.list(parent)) {
            String name = String.valueOf(old.getFileName());
            // Outside the home, another boot may be another machine's.
            if (name.matches("calls-\\w+-\\w+-\\d{1,9}-\\w+")
                    && (name.startsWith(container)
                            ? isGone(name.split("-", -1)[3])
                            : !remote && !name.startsWith(boot))) {
                removeQuietly(old);
            }
        }
        return Disk.privateDirectory(parent.resolve(container + Self.pid() + "-" + Long.toHexString(Marks.fresh())));
    }

    private static String digest(String text) {
        return Text.digest(Text.encode(text)).substring(0, 8);
    }

    private static String pidNamespace() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString();
        } catch (IOException e) {
            return "";
        }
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
