package dev.stoker.mps;

import dev.stoker.model.Device;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** What one agent remembers of a GPU's daemon: when to try it again, and what the user has been told. */
final class Gpu {
    private static final long REST = 5 * Units.MINUTE;

    private final Device device;
    private final Daemon daemon;
    private final Consumer<String> notices;
    private final Set<String> told = new HashSet<>();
    private Moment restsUntil = Moment.LONG_AGO;

    Gpu(Device device, Daemon daemon, Consumer<String> notices) {
        this.device = device;
        this.daemon = daemon;
        this.notices = notices;
    }

    Device device() {
        return device;
    }

    Daemon daemon() {
        return daemon;
    }

    boolean isResting() {
        return !restsUntil.hasCome();
    }

    /** Tasks start without the daemon for a while. */
    void fail(String reason) {
        restsUntil = Moment.in(REST);
        tellOnce("failure", "MPS failed on GPU " + device.id() + ": " + reason + ". Tasks run without it.");
    }

    /** The next failure is news again. */
    void recover() {
        told.remove("failure");
    }

    void tellOnce(String subject, String message) {
        if (told.add(subject)) {
            notices.accept(message);
        }
    }
}
