package dev.stoker.service.submit;

import dev.stoker.model.Command;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.service.home.Home;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Target;
import dev.stoker.source.directory.SharedDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which commands an agent takes over: those that need little memory, and no descriptor of the command's. */
public final class HandedWork {
    private static final long LARGEST_FILE = Units.MIB;
    private static final long MOST_JOBS = 1000;
    private static final Pattern UNNAMED = Pattern.compile("\\{\\d?[./]*}");

    private HandedWork() {}

    /** For {@code submit}. */
    public static boolean suitsAgent(WorkRequest work, Home home) {
        Command template = work.template();
        String table = work.sweep().table();
        // Braces without a name earn a warning if the command's stdin holds something.
        boolean commands = template == null
                ? isPlainFile(work.file(), home)
                : template.pieces().stream()
                        .noneMatch(piece -> UNNAMED.matcher(piece).find());
        return commands && (table == null || isPlainFile(table, home));
    }

    /** For {@code status}. Reading a shared directory can take any amount of time and memory. */
    public static boolean suitsAgent(Inspector inspector, @Nullable Target target, boolean listsAll) {
        return target != null
                ? !target.handle().job().isShared()
                : !Files.exists(OsPaths.of(SharedDirectory.DEFAULT_PARENT))
                        && !(listsAll && inspector.jobCount() > MOST_JOBS);
    }

    /** A link may lead to /dev/stdin. And closing one of the queue's files would drop the agent's locks on it. */
    private static boolean isPlainFile(String name, Home home) {
        Path path = OsPaths.of(name).normalize();
        try {
            return !name.equals(WorkRequest.STDIN)
                    && !path.startsWith("/proc")
                    && !path.startsWith("/dev/fd")
                    && Disk.attributes(OsPaths.of(name))
                            .filter(BasicFileAttributes::isRegularFile)
                            .filter(file -> file.size() <= LARGEST_FILE)
                            .isPresent()
                    && !OsPaths.of(name)
                            .toRealPath()
                            .startsWith(home.directory().toRealPath());
        } catch (IOException e) {
            return false;
        }
    }
}
