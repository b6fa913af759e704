package dev.stoker.service.job;

import dev.stoker.metric.MatchBudget;
import dev.stoker.model.Attempt;
import dev.stoker.model.Shell;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.process.LogFile;
import dev.stoker.process.LogTail;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** Finds lines in the logs of tasks' latest attempts. Its memory does not grow with a log. */
public final class LogSearch {
    public static final int MOST_KEPT = 1000;

    /** A longer line is searched in pieces, which overlap. */
    static final int BLOCK = 1 << 16;

    private static final int OVERLAP = 1024;

    private final Pattern pattern;
    private final @Nullable Integer last;
    private final MatchBudget budget = new MatchBudget();
    private int searched;
    private int missing;
    private @Nullable TaskId firstMissing;

    /** {@code line} counts from 1, and {@code text} has no colours. */
    public record Match(TaskId task, int attempt, long line, String text) {}

    /** With {@code last}, only so many of each task's last matches count. */
    public LogSearch(String expression, boolean ignoreCase, @Nullable Integer last) {
        this.last = last;
        try {
            pattern = Pattern.compile(expression, ignoreCase ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0);
        } catch (PatternSyntaxException e) {
            throw new UsageException(
                    "--grep " + Shell.quote(expression) + " is a bad expression: " + e.getDescription()
                            + "; put \\ before a character that stands for itself",
                    e);
        }
    }

    /** Gives the matches to {@code sink}, in order, until that returns false. */
    public void search(Selection tasks, Predicate<Match> sink) {
        tasks.visit(EnumSet.allOf(TaskState.class), task -> {
            Attempt attempt = task.latest();
            return attempt == null
                    || search(task.id(), attempt.number(), tasks.handle().log(attempt), sink);
        });
    }

    /** What the user should know of the logs that were not there to be searched. */
    public List<String> notes() {
        if (firstMissing != null) {
            return List.of("the log of task " + firstMissing
                    + (missing == 1 ? " is" : " and " + (missing - 1) + " more are") + " not there to be searched");
        }
        return searched == 0 ? List.of("none of these tasks has run") : List.of();
    }

    boolean search(TaskId task, int attempt, LogFile log, Predicate<Match> sink) {
        Deque<Match> kept = new ArrayDeque<>();
        Predicate<Match> receiver = last == null
                ? sink
                : match -> {
                    kept.addLast(match);
                    if (kept.size() > last) {
                        kept.removeFirst();
                    }
                    return true;
                };
        try (LogFile.Reader file = log.open()) {
            searched++;
            return scan(file, task, attempt, receiver) && kept.stream().allMatch(sink);
        } catch (NoSuchFileException e) {
            firstMissing = missing++ == 0 ? task : firstMissing;
            return true;
        } catch (IOException e) {
            throw Errno.failure("read", OsPaths.of(log.path()), e);
        }
    }

    /** A progress bar draws one line again and again, and only the last state that matches is reported. */
    private boolean scan(LogFile.Reader file, TaskId task, int attempt, Predicate<Match> sink) throws IOException {
        long size = file.size();
        long line = 1;
        String found = null;
        boolean isEmpty = true;
        long position = 0;
        while (position < size) {
            byte[] block = file.read(position, Math.min(size, position + BLOCK));
            int start = 0;
            for (int end = 0; end < block.length; end++) {
                if (block[end] == '\n' || block[end] == '\r') {
                    if (start < end || (isEmpty && block[end] == '\n')) {
                        found = latest(found, task, block, start, end);
                        isEmpty = false;
                    }
                    start = end + 1;
                }
                if (block[end] == '\n') {
                    if (found != null && !sink.test(new Match(task, attempt, line, found))) {
                        return false;
                    }
                    found = null;
                    isEmpty = true;
                    line++;
                }
            }
            boolean isLast = block.length < BLOCK;
            if (start < block.length && (isLast || start == 0)) {
                found = latest(found, task, block, start, block.length);
            }
            position = isLast ? size : position + (start == 0 ? BLOCK - OVERLAP : start);
        }
        return found == null || sink.test(new Match(task, attempt, line, found));
    }

    private @Nullable String latest(@Nullable String earlier, TaskId task, byte[] block, int start, int end) {

        String raw = Text.decode(block, start, end - start);
        String text = raw.indexOf('\033') < 0 ? raw : LogTail.withoutEscapes(raw);
        try {
            return budget.matcher(pattern, text).find() ? text : earlier;
        } catch (MatchBudget.TooSlow | StackOverflowError e) {
            throw new UsageException(
                    "--grep " + Shell.quote(pattern.pattern()) + " is too slow for a line of task " + task
                            + "; avoid a leading .* and nested repetition",
                    e);
        }
    }
}
