package dev.stoker.device;

import dev.stoker.json.Json;
import dev.stoker.model.Inventory;
import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import dev.stoker.os.ChildJvm;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Starts a {@link Probe} when there is none, and asks it with a deadline. */
final class ProbeClient implements AutoCloseable {
    private static final long DEADLINE = 20 * Units.SECOND;

    private volatile @Nullable ChildJvm child;
    private volatile boolean asking;

    Inventory read() {
        // Unmarked, or a keeper started at this moment would lend it its mark, and its task's end would kill it.
        ChildJvm probe = child != null ? child : new ChildJvm(List.of(Probe.class.getName()), Map.of(), Marks.NONE);
        child = probe;
        asking = true;
        try {
            probe.ask();
            Json reply = Json.parse(probe.nextReply(DEADLINE));
            if (reply.has("error")) {
                throw new DriverException(reply.string("error"));
            }
            return InventoryJson.inventory(reply);
        } catch (StokerException e) {
            close();
            throw new DriverException(String.valueOf(e.getMessage()));
        } finally {
            asking = false;
        }
    }

    @Override
    public void close() {
        interrupt();
        ChildJvm probe = child;
        child = null;
        if (probe != null) {
            probe.close();
        }
    }

    /** Makes a read in another thread fail at once. */
    void interrupt() {
        ChildJvm probe = child;
        if (probe != null) {
            if (asking) {
                Probe.killHelpers(probe.pid());
            }
            Processes.signal(-probe.pid(), Processes.KILL);
        }
    }
}
