package dev.stoker.service.home;

import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/** Space kept back in the home, so that the requests that relieve a full disk can still be stored. */
public final class ReservedSpace {
    /** Below {@link Source#LEAST_SPACE}, so that giving it up starts no task. */
    private static final int BYTES = 192 * 1024;

    private ReservedSpace() {}

    static void keep(Home home) {
        if (Disk.attributes(home.ballast()).isEmpty() && Disk.freeBytes(home.directory()) > Units.MIB) {
            // Random, because a file system that compresses would give zeros no space.
            byte[] bytes = new byte[BYTES];
            ThreadLocalRandom.current().nextBytes(bytes);
            try (Fd file = Fd.tryOpen(home.ballast(), Fd.WRITE | Fd.CREATE)) {
                if (file != null && file.write(bytes) < 0) {
                    Disk.discard(home.ballast());
                }
            }
        }
    }

    /** Makes a request, and makes it again with the ballast's space if the disk has refused it. */
    public static <T> T spendOn(Home home, Supplier<T> request) {
        try {
            return request.get();
        } catch (StorageException e) {
            if (!Disk.discard(home.ballast())) {
                throw e;
            }
            return request.get();
        }
    }
}
