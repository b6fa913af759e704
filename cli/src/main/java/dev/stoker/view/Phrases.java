package dev.stoker.view;

import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.process.LogFile;
import dev.stoker.process.LogTail;
import dev.stoker.service.job.FailureCause;
import dev.stoker.service.job.JobStatus;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Wording that several views share. What comes back is safe to show. */
public final class Phrases {
    static final String UNKNOWN = "-";

    private static final int EXCERPT_LINES = 20;
    private static final int LINES_BEFORE_ERROR = 4;
    private static final int LISTED = 5;

    private Phrases() {}

    /** Such as "exit 1 after 3s on 0". */
    public static String attempt(Attempt attempt) {
        Ending ending = attempt.ending();
        long age = attempt.elapsed(System.currentTimeMillis());
        long paused = attempt.pause().total(age);
        String time = Units.duration(age) + (paused == 0 ? "" : " (" + Units.duration(paused) + " of it paused)");
        return Text.printable(
                (ending == null ? "running for " : ending.outcome().describe() + " after ") + time + place(attempt));
    }

    public static String state(Style style, JobStatus job) {
        return job.isPaused() ? style.paint(TaskState.HELD, "paused") : style.state(job.state());
    }

    /** A task's state, or how far it is paused. */
    public static String state(Style style, Task task) {
        Attempt latest = task.latest();
        String pause = latest == null || latest.ending() != null
                ? null
                : latest.pause().phase().label();
        return pause == null ? style.state(task.state()) : style.paint(TaskState.HELD, pause);
    }

    /** The end of a log, and its path. */
    public static List<String> logExcerpt(LogFile log) {
        return excerpt(log, 0);
    }

    /** The same, but if the error is far from the end, the lines that lead up to it. */
    public static List<String> logExcerpt(LogFile log, FailureCause error) {
        return excerpt(log, error.linesAfter() < EXCERPT_LINES - LINES_BEFORE_ERROR ? 0 : error.linesAfter());
    }

    /** A local time, with the date unless it is today. */
    public static String moment(long millis) {
        ZonedDateTime time = Instant.ofEpochMilli(millis).atZone(ZoneId.systemDefault());
        String clock = time.toLocalTime().toString().substring(0, 5);
        return time.toLocalDate().equals(LocalDate.now(ZoneId.systemDefault()))
                ? clock
                : time.toLocalDate() + " " + clock;
    }

    /** The first few of {@code total} things. */
    public static String list(List<?> first, int total) {
        return first.stream().limit(LISTED).map(String::valueOf).collect(Collectors.joining(", "))
                + (total > LISTED ? " and " + (total - LISTED) + " more" : "");
    }

    static String place(Attempt attempt) {
        return attempt.location().gpus().isEmpty()
                ? ""
                : " on " + attempt.location().gpuList();
    }

    static String size(@Nullable Long bytes) {
        return bytes == null ? UNKNOWN : Units.size(bytes);
    }

    public static String percent(@Nullable Long percent) {
        return percent == null ? UNKNOWN : percent + "%";
    }

    static @Nullable String timestamp(long millis) {
        return millis <= 0 ? null : Instant.ofEpochMilli(millis).toString();
    }

    static @Nullable BigDecimal seconds(@Nullable Long millis) {
        return millis == null ? null : BigDecimal.valueOf(millis, 3);
    }

    static @Nullable String orNull(String text) {
        return text.isEmpty() ? null : text;
    }

    private static List<String> excerpt(LogFile log, int leftOut) {
        List<String> lines = new ArrayList<>();
        List<String> tail = LogTail.lines(log, EXCERPT_LINES + leftOut);
        tail.subList(0, Math.max(0, tail.size() - leftOut)).forEach(line -> lines.add("  | " + Style.fit(line, 500)));
        lines.add(
                "  log: " + Text.printable(log.path()) + (leftOut == 0 ? "" : " (" + leftOut + " more lines follow)"));
        return lines;
    }
}
