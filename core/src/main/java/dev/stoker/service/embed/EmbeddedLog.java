package dev.stoker.service.embed;

import dev.stoker.model.UsageException;
import java.lang.System.Logger.Level;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where the engine's notes go inside a user's program. */
final class EmbeddedLog {
    private static final Map<String, Level> OTHER_NAMES =
            Map.of("WARN", Level.WARNING, "SUCCESS", Level.INFO, "CRITICAL", Level.ERROR, "FATAL", Level.ERROR);

    private final Level least;

    EmbeddedLog(Map<String, String> environment) {
        String name = environment.getOrDefault("LOG_LEVEL", "").strip().toUpperCase(Locale.ROOT);
        try {
            least = name.isEmpty()
                    ? Level.INFO
                    : Objects.requireNonNullElseGet(OTHER_NAMES.get(name), () -> Level.valueOf(name));
        } catch (IllegalArgumentException e) {
            throw new UsageException(
                    "LOG_LEVEL: '" + environment.get("LOG_LEVEL")
                            + "' is not a level; the levels are TRACE, DEBUG, INFO, WARNING, ERROR and OFF",
                    e);
        }
    }

    void debug(String message) {
        log(Level.DEBUG, message, null);
    }

    void info(String message) {
        log(Level.INFO, message, null);
    }

    void warn(String message) {
        warn(message, null);
    }

    void warn(String message, @Nullable Throwable cause) {
        log(Level.WARNING, message, cause);
    }

    private void log(Level level, String message, @Nullable Throwable cause) {
        if (level.getSeverity() >= least.getSeverity()) {
            System.Logger logger = System.getLogger("dev.stoker");
            // The JDK's logging shows nothing below INFO unless configured, and LOG_LEVEL has asked for this.
            logger.log(level == Level.DEBUG && !logger.isLoggable(level) ? Level.INFO : level, message, cause);
        }
    }
}
