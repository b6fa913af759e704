package dev.stoker.view;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.process.LogFile;
import dev.stoker.service.job.FailureCause;
import dev.stoker.service.job.JobStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** How a job ended: its counts, and its failures grouped by their errors, its incidents and its best task. */
public final class Summary {
    private static final int MOST_GROUPS = 5;
    private static final int MOST_EXAMINED = 10_000;

    private final Console console;

    private final JobStatus status;

    private record Cause(String outcome, String kind) {}

    private record Failure(TaskId task, LogFile log, FailureCause error) {}

    public Summary(Console console, JobStatus status) {
        this.console = console;

        this.status = status;
    }

    /** {@code withExcerpt} adds the end of the first failure's log. */
    public void print(String timing, boolean withExcerpt) {
        printCounts(timing);
        printFailures(withExcerpt);
    }

    /** Ends a run whose progress was shown, failures included. */
    public void print(Progress progress) {
        printCounts(progress.timing());
        progress.computing().ifPresent(line -> console.say("  " + line));
        printFailures(false);
    }

    private void printCounts(String timing) {
        Style style = console.stderrStyle();
        Counts counts = status.counts();
        console.say("stoker: job " + status.job().reference() + ": " + style.paint(counts.overall(), counts.describe())
                + timing);
    }

    private void printFailures(boolean withExcerpt) {
        Style style = console.stderrStyle();
        Counts counts = status.counts();
        List<Map.Entry<Cause, List<Failure>>> groups =
                new ArrayList<>(failures().entrySet());
        groups.sort(Comparator.comparingInt(group -> -group.getValue().size()));
        int listed = 0;
        for (Map.Entry<Cause, List<Failure>> group : groups.subList(0, Math.min(MOST_GROUPS, groups.size()))) {
            Cause cause = group.getKey();
            List<Failure> failures = group.getValue();
            String error = failures.getFirst().error.text();
            boolean alike =
                    failures.stream().allMatch(failure -> failure.error.text().equals(error));
            console.say("  " + failures.size() + " × " + cause.outcome
                    + (error.isEmpty() ? "" : (alike ? ": " : ", such as: ") + Style.fit(error, 300)));
            console.say(style.dim(
                    "      " + Phrases.list(failures.stream().map(Failure::task).toList(), failures.size()) + "; log: "
                            + Text.printable(failures.getFirst().log.path())));
            listed += failures.size();
        }
        if (listed < counts.failures()) {
            console.say("  and " + (counts.failures() - listed) + " more: stoker status "
                    + status.job().reference() + " --state failed,timed_out,lost");
        }
        IncidentReport.of(status.handle()).forEach(line -> console.say("  " + line));
        SearchView.summary(status).forEach(line -> console.say("  " + line));
        if (withExcerpt && !groups.isEmpty()) {
            Failure first = groups.getFirst().getValue().getFirst();
            Phrases.logExcerpt(first.log, first.error).forEach(console::say);
        }
    }

    private Map<Cause, List<Failure>> failures() {
        Map<Cause, List<Failure>> groups = new LinkedHashMap<>();
        AtomicInteger examined = new AtomicInteger();
        status.handle().visit(TaskState.FAILURES, task -> {
            Attempt attempt = task.latest();
            if (attempt != null && attempt.ending() != null) {
                LogFile log = status.handle().log(attempt);
                FailureCause error = FailureCause.of(attempt, log);
                Cause cause =
                        new Cause(Text.printable(attempt.ending().outcome().describe()), error.kind());
                groups.computeIfAbsent(cause, _ -> new ArrayList<>()).add(new Failure(task.id(), log, error));
            }
            return examined.incrementAndGet() < MOST_EXAMINED;
        });
        return groups;
    }
}
