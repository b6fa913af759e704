package dev.stoker.process;

import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A second trace of a task's processes. They inherit the open file of its hold on the board, which is named after the
 * mark and survives {@code su} and {@code ulimit -x}.
 */
public final class InheritedHold {
    private static final Pattern NAME = Pattern.compile("/hold-([23]\\p{XDigit}{15})( \\(deleted\\))?$");

    /** Stoker itself opens the file only to read it, or with close-on-exec. */
    static final int FLAGS_THAT_TELL = 0x80003;

    static final int INHERITED = 2;

    private InheritedHold() {}

    /** The mark of the hold that the process has inherited, or {@link Marks#NONE}. */
    public static long markOf(int pid) {
        Matcher name = NAME.matcher(Processes.openFile(pid, Keeper.HOLD_FD));
        return name.find() && isInherited(pid) ? Long.parseLong(name.group(1), 16) : Marks.NONE;
    }

    private static boolean isInherited(int pid) {
        return Machine.field(Path.of("/proc/" + pid + "/fdinfo/" + Keeper.HOLD_FD), "flags:")
                .filter(flags -> (Long.parseLong(flags, 8) & FLAGS_THAT_TELL) == INHERITED)
                .isPresent();
    }
}
