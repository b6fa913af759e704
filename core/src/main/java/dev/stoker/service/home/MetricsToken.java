package dev.stoker.service.home;

import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.OsPaths;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Optional;

/** The lasting secret that lets a monitoring system read metrics, and nothing else. Removing its file revokes it. */
public record MetricsToken(Path file) {
    private static final int SECRET_BYTES = 32;

    /** Makes the file if it is not there. */
    public static MetricsToken prepare(Home home) {
        Path file = home.prepare().directory().resolve("metrics-token");
        MetricsToken token = new MetricsToken(file);
        try (Fd fd = Fd.open(file, Fd.WRITE | Fd.CREATE)) {
            if (fd.tryLock(true) && token.value().isEmpty()) {
                Errno.check(fd.overwrite(Text.encode(secret() + "\n")), "write " + OsPaths.text(file));
            }
        }
        return token;
    }

    /** Fit for a URL and a header. */
    public static String secret() {
        byte[] bytes = new byte[SECRET_BYTES];
        new SecureRandom().nextBytes(bytes);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    /** As the file has it now. */
    public Optional<String> value() {
        return Disk.text(file).map(String::strip).filter(text -> !text.isEmpty());
    }
}
