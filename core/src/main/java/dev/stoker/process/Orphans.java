package dev.stoker.process;

import dev.stoker.model.KeeperId;
import dev.stoker.model.Text;
import dev.stoker.os.CFunction;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes this process the parent of whatever its tasks leave behind. While it has no such child, an ended task is
 * known to be gone without a scan of {@code /proc}.
 */
public final class Orphans implements AutoCloseable {
    private static final int SET_CHILD_SUBREAPER = 36;
    private static final int LIST_BYTES = 2048;

    private final @Nullable Fd children;
    private final int session =
            Processes.stat(Self.pid()).map(Processes.Stat::session).orElse(0);

    public Orphans() {
        // The kernel gives orphans to the first thread, in which the Java launcher starts nothing of its own.
        boolean adopts = !Self.isEmbedded() && CFunction.libc("prctl").system(SET_CHILD_SUBREAPER, 1) == 0;
        children = adopts ? Fd.tryOpen(Path.of("/proc/self/task/" + Self.pid() + "/children"), Fd.READ) : null;
    }

    /** False only if nothing that this keeper's task started is alive. The keeper must be this process's child. */
    public boolean mayInclude(KeeperId keeper) {
        if (children == null) {
            return true;
        }
        byte[] list = children.readFromStart(LIST_BYTES);
        if (list.length == LIST_BYTES) {
            return true;
        }
        for (int pid : pids(list)) {
            if (Marks.of(pid) == keeper.mark()
                    || Processes.stat(pid)
                            .map(stat -> stat.session() == keeper.pid())
                            .orElse(true)) {
                return true;
            }
        }
        return false;
    }

    /** Reaps the orphans that have ended. Children in this process's own session are somebody else's to wait for. */
    public void reap() {
        if (Self.isEmbedded()) {
            // The program around this library waits for its own children.
            return;
        }
        List<Integer> candidates = children == null ? Processes.all() : pids(children.readFromStart(32 * LIST_BYTES));
        for (int pid : candidates) {
            Processes.stat(pid)
                    .filter(stat -> !stat.alive() && stat.parent() == Self.pid())
                    .filter(stat -> stat.session() != session || Marks.of(pid) == Marks.of(Self.pid()))
                    .filter(stat -> children != null || Marks.of(pid) != Marks.NONE)
                    .ifPresent(stat -> Processes.tryReap(pid));
        }
    }

    @Override
    public void close() {
        if (children != null) {
            children.close();
        }
    }

    private static List<Integer> pids(byte[] list) {
        String text = Text.decode(list);
        return text.isEmpty()
                ? List.of()
                : Stream.of(text.substring(0, text.lastIndexOf(' ')).split(" ", -1))
                        .map(Integer::valueOf)
                        .toList();
    }
}
