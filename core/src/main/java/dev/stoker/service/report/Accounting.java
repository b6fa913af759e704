package dev.stoker.service.report;

import dev.stoker.history.Series;
import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.Policy;
import dev.stoker.model.TaskState;
import dev.stoker.os.Machine;
import dev.stoker.service.home.HistoryRecorder;
import dev.stoker.service.machine.GpuHistory;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Report} of attempts and history. */
final class Accounting {

    private final long since;
    private final long until;
    private final Map<String, Card> cards = new HashMap<>();
    private final Map<String, Spending> jobs = new HashMap<>();

    private record Card(Series.Gpu gpu, GpuAccount account) {}

    /** A job's time, and the measurements of its successes that had one GPU to themselves. */
    private static final class Spending {
        private final Job job;
        private final GpuTime time = new GpuTime();
        private long peakVram;
        private long capacity = Long.MAX_VALUE;
        private final Mean utilisation = new Mean();
        private final Mean busySms = new Mean();

        Spending(Job job) {
            this.job = job;
        }
    }

    Accounting(long since, long until, List<Series> history) {
        this.since = since;
        this.until = until;
        history.forEach(
                series -> cards.put(name(series.gpu()), new Card(series.gpu(), new GpuAccount(since, until, series))));
    }

    /** Lists a GPU even if nothing is known of its time. */
    void know(Series.Gpu gpu) {
        card(gpu);
    }

    void add(Timeline.Entry entry) {
        Attempt attempt = entry.attempt();
        Attempt.Location location = attempt.location();
        for (int i = 0; i < location.gpus().size(); i++) {
            String key = Device.withoutSlot(location.booking().devices().get(i));
            Card card = card(new Series.Gpu(
                    host(location.host(), key), key, location.gpus().get(i), "", null));
            Spending spending = jobs.computeIfAbsent(entry.job().reference(), reference -> new Spending(entry.job()));
            card.account.add(attempt, entry.verdict().isFailure(), spending.time);
            if (entry.verdict() == TaskState.SUCCEEDED
                    && location.gpus().size() == 1
                    && location.booking().isExclusive()) {
                weigh(spending, attempt, card.gpu.capacity());
            }
        }
    }

    Report close() {
        GpuTime total = new GpuTime();
        GpuTime reserved = new GpuTime();
        GpuTime elsewhere = new GpuTime();
        List<Report.GpuRow> gpus = cards.values().stream()
                .map(card -> new Report.GpuRow(
                        HistoryRecorder.host(card.gpu),
                        card.gpu.id(),
                        card.gpu.model(),
                        card.account.close(reserved, elsewhere)))
                .sorted(Comparator.comparing(Report.GpuRow::host)
                        .thenComparing(Report.GpuRow::id, GpuHistory::compareIds))
                .toList();
        gpus.forEach(gpu -> total.add(gpu.time()));
        List<Report.JobRow> rows = jobs.values().stream()
                .filter(spending -> spending.time.held() > 0)
                .map(spending -> new Report.JobRow(spending.job, spending.time, sharing(spending)))
                .sorted(Comparator.comparingDouble(row -> -row.time().held()))
                .toList();
        return new Report(since, until, total, gpus, rows, reserved, elsewhere);
    }

    private Card card(Series.Gpu gpu) {
        return cards.computeIfAbsent(name(gpu), name -> new Card(gpu, new GpuAccount(since, until, null)));
    }

    /** Empty for this machine. A container has a new name at each start, and its GPUs keep their UUIDs. */
    private String host(String named, String key) {
        boolean renamed = (key.startsWith("GPU-") || key.startsWith("MIG-"))
                && cards.containsKey(" " + key)
                && !cards.containsKey(named + " " + key);
        return renamed || named.equals(Machine.host()) ? "" : named;
    }

    private static String name(Series.Gpu gpu) {
        return gpu.host() + " " + gpu.key();
    }

    private void weigh(Spending spending, Attempt attempt, @Nullable Long capacity) {
        Ending ending = Objects.requireNonNull(attempt.ending());
        Long peak = ending.usage().peakVram();
        Long utilisation = ending.usage().utilisation();
        if (peak != null && utilisation != null && capacity != null) {
            long time = Math.max(0, Math.min(until, ending.at()) - Math.max(since, attempt.startedAt()));
            spending.peakVram = Math.max(spending.peakVram, peak);
            spending.capacity = Math.min(spending.capacity, capacity);
            spending.utilisation.add((double) time, utilisation);
            spending.busySms.add((double) time, ending.usage().busySms());
        }
    }

    private static Report.@Nullable Sharing sharing(Spending spending) {
        Long utilisation = spending.utilisation.percent();
        if (utilisation == null
                || spending.job.spec().needs().packs()
                || spending.job.spec().policy().has(Policy.Trait.TAKES_DEVICES)) {
            return null;
        }
        double alone = spending.utilisation.time();
        Long busySms = spending.busySms.percentOf(alone);
        int tasks = FastAdvice.sharers(spending.peakVram, spending.capacity, busySms == null ? utilisation : busySms);
        return tasks < 2
                ? null
                : new Report.Sharing(
                        spending.peakVram, spending.capacity, utilisation, busySms, tasks, alone * (tasks - 1) / tasks);
    }
}
