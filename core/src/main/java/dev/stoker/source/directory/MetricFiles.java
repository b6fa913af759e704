package dev.stoker.source.directory;

import dev.stoker.model.Attempt;
import dev.stoker.model.Curve;
import dev.stoker.model.Score;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.process.LogFile;
import dev.stoker.source.StoredMetrics;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The metrics of a shared job. Each attempt has a file with its metrics and curves, which its agent replaces as they
 * grow. Each agent also keeps a list, with a line for each attempt that has ended, so that ranking the tasks does not
 * take a file for each.
 */
final class MetricFiles {
    private static final String LIST = "ended-";
    private static final int BLOCK = 1 << 20;

    /** A task, the number of its attempt, and its metrics. The full stop shows that the line is whole. */
    private static final Pattern LINE = Pattern.compile("(\\d{1,8}) (\\d{1,9}) ([\\w+/=]++)\\.");

    private final SharedDirectory directory;
    private final Ledger ledger;
    private final Path root;
    private final Map<String, Long> readUpTo = new HashMap<>();
    private final NavigableMap<Integer, Ended> ended = new TreeMap<>();

    private record Ended(int number, TaskMetrics metrics) {}

    MetricFiles(SharedDirectory directory, Ledger ledger) {
        this.directory = directory;
        this.ledger = ledger;
        root = directory.metrics();
    }

    void save(String agent, Attempt attempt, TaskMetrics metrics, Map<String, Curve> curves) {
        if (metrics.equals(TaskMetrics.NONE) && !SharedFiles.exists(root)) {
            return;
        }
        int index = attempt.task().index();
        String summary = Base64.getEncoder().encodeToString(StoredMetrics.of(metrics));
        SharedFiles.folder(root);
        SharedFiles.folder(folder(index));
        SharedFiles.replace(
                file(index, attempt.number()),
                summary + "\n" + Base64.getEncoder().encodeToString(StoredMetrics.of(curves)) + "\n");
        if (attempt.ending() != null) {
            // The first line end closes a line that a full disk has cut short.
            SharedFiles.append(
                    root.resolve(LIST + agent), "\n" + index + " " + attempt.number() + " " + summary + ".\n");
        }
    }

    List<Score> scores() {
        if (!SharedFiles.exists(root)) {
            return List.of();
        }
        // States first: a task is listed before it is done, so no early value is taken for a final one.
        ledger.readAll();
        SharedFiles.names(root).stream().filter(name -> name.startsWith(LIST)).forEach(this::readList);
        NavigableMap<Integer, TaskMetrics> all = new TreeMap<>();
        ended.forEach((index, last) -> all.put(index, last.metrics));
        ledger.open().forEach((index, record) -> {
            Ended listed = ended.get(index);
            if (record.attempts() > (listed == null ? 0 : listed.number)) {
                all.put(index, metrics(index, record.attempts()));
            }
        });
        List<Score> scores = new ArrayList<>();
        all.forEach((index, metrics) -> {
            if (!metrics.equals(TaskMetrics.NONE)) {
                scores.add(new Score(
                        index,
                        ledger.hasSucceeded(index)
                                ? TaskState.SUCCEEDED
                                : ledger.shown(ledger.known(index).state()),
                        metrics));
            }
        });
        return scores;
    }

    TaskMetrics metrics(int index, int number) {
        List<String> lines = lines(index, number);
        return lines.isEmpty() ? TaskMetrics.NONE : StoredMetrics.metrics(decode(lines.getFirst()));
    }

    Map<String, Curve> curves(int index, int number) {
        List<String> lines = lines(index, number);
        return lines.size() < 2 ? Map.of() : StoredMetrics.curves(decode(lines.get(1)));
    }

    private List<String> lines(int index, int number) {
        return read(file(index, number), 0).lines().toList();
    }

    private void readList(String name) {
        while (true) {
            long from = readUpTo.getOrDefault(name, 0L);
            String text = read(root.resolve(name), from);
            String whole = text.substring(0, text.lastIndexOf('\n') + 1);
            if (whole.isEmpty()) {
                return;
            }
            whole.lines().map(LINE::matcher).filter(Matcher::matches).forEach(this::note);
            readUpTo.put(name, from + Text.encode(whole).length);
        }
    }

    private void note(Matcher line) {
        int index = Integer.parseInt(line.group(1));
        if (index < ledger.tasks()) {
            ended.merge(
                    index,
                    new Ended(Integer.parseInt(line.group(2)), StoredMetrics.metrics(decode(line.group(3)))),
                    (old, latest) -> latest.number >= old.number ? latest : old);
        }
    }

    private String read(Path file, long from) {
        try (LogFile.Reader reader = new LogFile(OsPaths.text(file), OsPaths.text(directory.root())).open()) {
            return Text.decode(reader.read(from, from + BLOCK));
        } catch (NoSuchFileException e) {
            return "";
        } catch (IOException e) {
            throw Errno.failure("read", file, e);
        }
    }

    private static byte[] decode(String text) {
        try {
            return Base64.getDecoder().decode(text);
        } catch (IllegalArgumentException damaged) {
            return new byte[0];
        }
    }

    private Path folder(int index) {
        return root.resolve(Integer.toString(index / SharedDirectory.FOLDER_TASKS));
    }

    private Path file(int index, int number) {
        return folder(index).resolve(index + "." + number);
    }
}
