package dev.stoker.service.dropin;

import dev.stoker.model.UsageException;
import dev.stoker.os.OsPaths;
import dev.stoker.process.LogTail;
import dev.stoker.source.directory.OctoLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How a job in OctoRun's layout stands. Reading it changes nothing. */
public record OctoStatus(int locks, int completed, int active, int stale, List<Session> alive, List<Session> dead) {
    private static final int LINES_SEARCHED = 20;
    private static final Pattern STAMP = Pattern.compile("\\[(\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d)] .*");
    private static final Pattern RUNNING = Pattern.compile("Running chunks: \\[([\\d, ]*)]");

    /** {@code age} is the milliseconds since its last line. */
    public record Session(String host, List<Integer> chunks, long age) {}

    public static OctoStatus read(String logDirectory, long aliveThreshold) {
        Path logs = OsPaths.of(logDirectory);
        if (!Files.isDirectory(logs)) {
            throw new UsageException(logDirectory + " is not a directory; give the log_dir of the job's config");
        }
        OctoLayout layout = new OctoLayout(logs, logs.resolve("locks"));
        Set<Integer> locked = layout.lockedChunks();
        Set<Integer> completed = layout.completedChunks();
        Set<Integer> unfinished =
                locked.stream().filter(chunk -> !completed.contains(chunk)).collect(Collectors.toSet());
        Map<String, Session> latest = new TreeMap<>();
        List<Session> alive = new ArrayList<>();
        for (Path file : layout.sessionLogs()) {
            Session session = session(file, unfinished);
            latest.put(session.host, session);
            if (session.age <= aliveThreshold && !session.chunks.isEmpty()) {
                alive.add(session);
            }
        }
        // A session log can lag far behind, so a fresh lock counts by itself.
        Set<Integer> active = Stream.concat(
                        alive.stream().flatMap(session -> session.chunks.stream()),
                        unfinished.stream().filter(chunk -> layout.lockAge(chunk) <= aliveThreshold))
                .collect(Collectors.toSet());
        int stale = unfinished.size() - active.size();
        List<Session> dead = latest.values().stream()
                .filter(session -> session.age > aliveThreshold && !session.chunks.isEmpty())
                .toList();
        return new OctoStatus(locked.size(), completed.size(), active.size(), stale, alive, dead);
    }

    /** OctoRun's log goes on naming its last chunks when they are over, so only those that are still locked count. */
    private static Session session(Path file, Set<Integer> unfinished) {
        List<Integer> chunks = List.of();
        long age = Long.MAX_VALUE;
        for (String line : LogTail.lines(OsPaths.text(file), LINES_SEARCHED)) {
            Matcher stamp = STAMP.matcher(line);
            age = stamp.matches() ? OctoLayout.age(stamp.group(1)).orElse(age) : age;
            Matcher running = RUNNING.matcher(line);
            if (running.find()) {
                chunks = Pattern.compile("\\d{1,9}")
                        .matcher(running.group(1))
                        .results()
                        .map(id -> Integer.valueOf(id.group()))
                        .filter(unfinished::contains)
                        .toList();
            }
        }
        return new Session(
                String.valueOf(file.getFileName()).replaceFirst("_session_[\\d_]+\\.log$", ""),
                chunks,
                Math.max(0, age));
    }
}
