package dev.stoker.source.directory;

import dev.stoker.json.Json;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** OctoRun's files, which Stoker and OctoRun machines can work on together. */
public record OctoLayout(Path logs, Path locks) {
    public static final long STALE_AFTER = 300 * Units.SECOND;

    private static final Pattern CHUNK_FILE = Pattern.compile("chunk_(\\d{1,9})\\.(lock|completed)");
    private static final Pattern STATED_COUNT =
            Pattern.compile("Starting processing with \\d+ GPUs and (\\d{1,9}) chunks");
    private static final int VERSION = 1;

    public Set<Integer> lockedChunks() {
        return chunks(locks, "lock");
    }

    public Set<Integer> completedChunks() {
        return chunks(completed(), "completed");
    }

    /** Oldest first. */
    public List<Path> sessionLogs() {
        return Disk.list(logs).stream()
                .filter(file -> String.valueOf(file.getFileName()).matches(".+_session_\\d{8}_\\d{6}\\.log"))
                .sorted(Comparator.comparing(file -> file.toString().replaceFirst(".*_session_", "")))
                .toList();
    }

    /** Makes the folders, and refuses done markers that were made for another number of chunks. */
    public void prepare(int chunks, Consumer<String> warnings) {
        try {
            Files.createDirectories(completed());
        } catch (IOException e) {
            throw Errno.failure("create", completed(), e);
        }
        SharedFiles.check(locks, warnings);
        Path note = locks.resolve(".stoker.json");
        Set<Integer> done = completedChunks();
        if (done.isEmpty() && lockedChunks().isEmpty()) {
            Disk.discard(note);
        } else {
            int least = done.stream().mapToInt(chunk -> chunk + 1).max().orElse(0);
            int earlier = SharedFiles.read(note)
                    .flatMap(text -> notedCount(text, note))
                    .or(this::loggedCount)
                    .orElse(Math.max(least, chunks));
            if (earlier != chunks) {
                throw new UsageException(
                        OsPaths.text(locks) + " is from a job of " + earlier + " chunks, and total_chunks is " + chunks
                                + "\nIts done markers would skip the wrong data; set that back, or use a new chunk_lock_dir.");
            }
        }
        SharedFiles.create(note, new Json().put("version", VERSION).put("total_chunks", chunks) + "\n");
    }

    /** A local time as Python's {@code isoformat} writes it. */
    public static String timestamp() {
        return LocalDateTime.now(ZoneId.systemDefault())
                .format(DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS", Locale.ROOT));
    }

    /** Milliseconds since a local time in ISO form. */
    public static OptionalLong age(String timestamp) {
        return age(timestamp, ZonedDateTime.now(ZoneId.systemDefault()));
    }

    /** In the hour that repeats when summer time ends, the nearer reading counts, or every lock would seem stale. */
    static OptionalLong age(String timestamp, ZonedDateTime now) {
        try {
            ZonedDateTime then =
                    LocalDateTime.parse(timestamp.strip().replace(' ', 'T')).atZone(now.getZone());
            long earlier = ChronoUnit.MILLIS.between(then.withEarlierOffsetAtOverlap(), now);
            long later = ChronoUnit.MILLIS.between(then.withLaterOffsetAtOverlap(), now);
            return OptionalLong.of(Math.abs(earlier) <= Math.abs(later) ? earlier : later);
        } catch (DateTimeException | ArithmeticException e) {
            return OptionalLong.empty();
        }
    }

    /** Appends to a log, and says whether that worked. A log is never worth stopping for. */
    public static boolean append(Path log, String text) {
        try {
            Files.createDirectories(Objects.requireNonNull(log.getParent()));
            Files.write(log, Text.encode(text), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Milliseconds since a chunk's lock was renewed. */
    public long lockAge(int chunk) {
        return lockAge(lock(chunk), Disk.text(lock(chunk)).orElse(""));
    }

    /** Its owner rewrites a lock in place, so an empty one goes by the file's own time. */
    static long lockAge(Path lock, String text) {
        return age(text.lines().skip(1).findFirst().orElse(""))
                .orElseGet(() -> Disk.attributes(lock)
                        .map(file -> System.currentTimeMillis()
                                - file.lastModifiedTime().toMillis())
                        .orElse(0L));
    }

    Path lock(int chunk) {
        return locks.resolve("chunk_" + chunk + ".lock");
    }

    Path marker(int chunk) {
        return completed().resolve("chunk_" + chunk + ".completed");
    }

    Path log(int chunk) {
        return logs.resolve("chunk_" + chunk + ".log");
    }

    private Path completed() {
        return locks.resolve("completed");
    }

    private static Optional<Integer> notedCount(String text, Path note) {
        try {
            Json json = Json.parse(text);
            if (json.number("version") > VERSION) {
                throw new StokerException(OsPaths.text(note) + " is from a newer Stoker; upgrade this one");
            }
            return Optional.of(json.integer("total_chunks"));
        } catch (Json.MalformedException emptiedByACrash) {
            return Optional.empty();
        }
    }

    /** OctoRun states the count only in its session log, which also names the lock directory. */
    private Optional<Integer> loggedCount() {
        Pattern lockDirectory = Pattern.compile("chunk assignment from: (.*)");
        return sessionLogs().reversed().stream()
                .map(file -> Disk.text(file).orElse(""))
                .filter(text -> lockDirectory
                        .matcher(text)
                        .results()
                        .anyMatch(
                                found -> OsPaths.of(found.group(1)).normalize().equals(locks.normalize())))
                .flatMap(text -> STATED_COUNT.matcher(text).results())
                .findFirst()
                .map(found -> Integer.valueOf(found.group(1)));
    }

    private static Set<Integer> chunks(Path folder, String suffix) {
        return Disk.list(folder).stream()
                .map(file -> CHUNK_FILE.matcher(String.valueOf(file.getFileName())))
                .filter(name -> name.matches() && name.group(2).equals(suffix))
                .map(name -> Integer.valueOf(name.group(1)))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
