package dev.stoker.source.directory;

import dev.stoker.model.Units;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Decides who runs the {@code --notify} command for one ending of a shared job, and whether it must be run again. */
final class Notification {
    /** Longer than the command may take. */
    private static final long ABANDONED_AFTER = 70 * Units.SECOND;

    private static final int MOST_STARTS = 5;
    private static final String STARTED = "started ";

    private final Path requests;
    private final String name;
    private final Function<Path, Optional<Long>> age;

    /** {@code age} tells the milliseconds since a file was written. */
    Notification(Path requests, Function<Path, Optional<Long>> age) {
        this.requests = requests;
        this.age = age;
        name = "notified-" + Requests.NONE.advance(requests).number();
    }

    /** Runs the command unless another process has, or still does. It returns false if it could not be started. */
    void send(BooleanSupplier command) {
        Path done = SharedFiles.folder(requests).resolve(name + ".done");
        if (!SharedFiles.exists(done) && claim() && command.getAsBoolean()) {
            SharedFiles.create(done, "");
        }
    }

    private boolean claim() {
        for (int start = 1; start <= MOST_STARTS; start++) {
            Path claim = requests.resolve(start == 1 ? name : name + "." + start);
            if (SharedFiles.create(claim, STARTED + UUID.randomUUID() + "\n")) {
                return true;
            }
            // Stoker 0.1.0 writes another text, and never says that it is done.
            if (!SharedFiles.read(claim).orElse("").startsWith(STARTED)
                    || age.apply(claim).orElse(0L) < ABANDONED_AFTER) {
                return false;
            }
        }
        return false;
    }
}
