package dev.stoker.service.job;

import dev.stoker.model.Job;
import dev.stoker.model.Shell;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which jobs a listing shows.
 *
 * @param since leaves out those that had ended by then; null for no limit
 * @param name what a job's label must be, with a star for any text; null for any
 */
public record JobFilter(@Nullable Long since, @Nullable String name) {
    public static final JobFilter NONE = new JobFilter(null, null);

    /** Reads {@code --since} and {@code --name}. A time without an offset is in the zone of {@code now}. */
    public static JobFilter parse(@Nullable String since, @Nullable String name, ZonedDateTime now) {
        if ("".equals(name)) {
            throw new UsageException("--name is empty; give a job's name, with * for any text");
        }
        return new JobFilter(since == null ? null : Long.valueOf(time(since, now)), name);
    }

    public boolean isNone() {
        return equals(NONE);
    }

    /** A shared directory does not record when its job ended, so the time of its submission has to do. */
    public boolean accepts(Job job) {
        return (since == null || !job.isFinished() || Math.max(job.createdAt(), job.finishedAt()) >= since)
                && (name == null
                        || matches(List.of(name.split("\\*", -1)), job.spec().label()));
    }

    private static boolean matches(List<String> pieces, String label) {
        if (pieces.size() == 1 || !label.startsWith(pieces.getFirst())) {
            return pieces.equals(List.of(label));
        }
        int position = pieces.getFirst().length();
        for (String piece : pieces.subList(1, pieces.size() - 1)) {
            int found = label.indexOf(piece, position);
            if (found < 0) {
                return false;
            }
            position = found + piece.length();
        }
        return label.substring(position).endsWith(pieces.getLast());
    }

    private static long time(String text, ZonedDateTime now) {
        try {
            return text.matches("\\d{4}-.*")
                    ? date(text.replace(' ', 'T'), now.getZone()).toInstant().toEpochMilli()
                    : now.toInstant().toEpochMilli() - Units.parseDuration(text);
        } catch (DateTimeException | UsageException e) {
            throw new UsageException(
                    "--since takes a duration like 12h or 7d, or a time like 2030-01-31 or '2030-01-31 18:00', not "
                            + Shell.quote(text),
                    e);
        }
    }

    private static ZonedDateTime date(String text, ZoneId zone) {
        if (!text.contains("T")) {
            return LocalDate.parse(text).atStartOfDay(zone);
        }
        return text.matches(".*T.*[Z+-].*")
                ? OffsetDateTime.parse(text).toZonedDateTime()
                : LocalDateTime.parse(text).atZone(zone);
    }
}
