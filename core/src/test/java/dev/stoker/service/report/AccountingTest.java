package dev.stoker.service.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.history.History;
import dev.stoker.history.Observation;
import dev.stoker.history.Series;
import dev.stoker.history.Use;
import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.Usage;
import dev.stoker.model.Work;
import dev.stoker.os.Machine;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Ten hours of made-up readings and attempts, whose sums can be done in the head. */
class AccountingTest {
    private static final long START = 20_000 * Units.DAY;
    private static final long END = at(10);

    @TempDir
    Path home;

    private final List<Timeline.Entry> entries = new ArrayList<>();

    private static long at(double hour) {
        return START + Math.round(hour * Units.HOUR);
    }

    private void observe(int gpu, double from, double to, Use use, @Nullable Integer utilisation) {
        observe(gpu, from, to, use, utilisation, null);
    }

    private void observe(
            int gpu, double from, double to, Use use, @Nullable Integer utilisation, @Nullable Long busySms) {
        new History(home)
                .append(Map.of(
                        new Series.Gpu("", "GPU-" + gpu, "" + gpu, "Stand-in", 80 * Units.GIB),
                        List.of(new Observation(
                                at(from),
                                at(to),
                                use,
                                utilisation == null ? null : Long.valueOf(utilisation),
                                busySms,
                                null))));
    }

    private void ran(long id, String gpus, double from, double to, TaskState verdict, Usage usage) {
        List<String> ids = List.of(gpus.split(","));
        Booking booking = new Booking(ids.stream().map(gpu -> "GPU-" + gpu).toList(), Needs.WHOLE, 0, List.of(), 0);
        JobSpec spec = new JobSpec(
                "",
                "",
                Work.of(new Command.Line("true")),
                new Origin("/", "/", 0, "", false, ""),
                DeviceChoice.ANY,
                Needs.ONE_DEVICE,
                Policy.DEFAULT);
        Job job = new Job(id, spec, 0, 1, false, false, START, 0, 0, "");
        Attempt.Location location =
                new Attempt.Location(Machine.host(), booking, ids, 0, new KeeperId("", 0, 0, 0), "");
        Ending ending = verdict == TaskState.RUNNING ? null : new Ending(new Outcome.Exited(0), at(to), usage);
        entries.add(new Timeline.Entry(
                job, new Attempt(entries.size(), job.task(0), 1, at(from), location, "", null, ending), verdict));
    }

    private static Usage used(long gibibytes, long percent) {
        return new Usage(gibibytes * Units.GIB, null, percent, null);
    }

    private Report report(long since) {
        Accounting accounting = new Accounting(since, END, new History(home).read(since, END));
        entries.forEach(accounting::add);
        return accounting.close();
    }

    private static String hours(GpuTime time) {
        return Stream.of(GpuTime.Kind.values())
                .filter(kind -> time.of(kind) > 1)
                .map(kind -> kind.label() + " " + Math.round(time.of(kind) / Units.HOUR * 100) / 100.0)
                .collect(Collectors.joining(", "));
    }

    @Test
    void everyHourHasOneKind() {
        observe(0, 0, 2, Use.TASK, 75);
        observe(0, 2, 3, Use.TASK, 90);
        observe(0, 3, 4, Use.RESERVED, 0);
        observe(0, 4, 5, Use.OTHER, 100);
        observe(0, 5, 7, Use.FREE, 0);
        observe(0, 7, 8, Use.TASK, 100);
        ran(1, "0", 0, 2, TaskState.SUCCEEDED, used(70, 75));
        ran(2, "0", 2, 3, TaskState.TIMED_OUT, used(70, 90));

        Report report = report(START);
        assertThat(hours(report.total()))
                .isEqualTo("useful 2.5, idle 1.5, lost 1.0, others 1.0, free 2.0, unknown 2.0");
        assertThat(report.jobs())
                .extracting(row -> hours(row.time()))
                .containsExactly("useful 1.5, idle 0.5", "lost 1.0");
        assertThat(hours(report.reserved())).isEqualTo("idle 1.0");
        assertThat(hours(report.elsewhere())).isEqualTo("useful 1.0");
    }

    @Test
    void onlyTheTimeAskedForCounts() {
        observe(0, 0, 10, Use.TASK, 50);
        ran(1, "0", 0, 0, TaskState.RUNNING, Usage.UNKNOWN);

        assertThat(hours(report(at(6) + 5000).total())).isEqualTo("useful 2.0, idle 2.0");
    }

    @Test
    void anAttemptIsUnmeasuredWhileItsAgentIsDead() {
        observe(0, 0, 1, Use.TASK, 100);
        ran(1, "0", 0, 4, TaskState.SUCCEEDED, used(70, 100));
        ran(1, "1", 0, 2, TaskState.SUCCEEDED, Usage.UNKNOWN);

        assertThat(report(START).gpus())
                .extracting(row -> hours(row.time()))
                .containsExactly("useful 1.0, unmeasured 3.0, unknown 6.0", "unmeasured 2.0, unknown 8.0");
    }

    @Test
    void aTaskThatLeavesOneOfItsGpusIdleShows() {
        observe(0, 0, 10, Use.TASK, 100);
        observe(1, 0, 10, Use.TASK, 0);
        ran(1, "0,1", 0, 10, TaskState.SUCCEEDED, used(1, 50));

        Report report = report(START);
        assertThat(report.gpus()).extracting(row -> hours(row.time())).containsExactly("useful 10.0", "idle 10.0");
        assertThat(report.jobs().getFirst().sharing()).isNull();
    }

    @Test
    void attemptsOnOneGpuDivideItsTime() {
        observe(0, 0, 10, Use.TASK, 100);
        ran(1, "0", 0, 10, TaskState.SUCCEEDED, used(70, 100));
        ran(2, "0", 2, 6, TaskState.FAILED, used(1, 100));

        assertThat(hours(report(START).total())).isEqualTo("useful 8.0, lost 2.0");
    }

    @Test
    void aJobCouldShareOnlyIfBothMemoryAndUtilisationAllow() {
        observe(0, 0, 10, Use.TASK, 40);
        ran(1, "0", 0, 4, TaskState.SUCCEEDED, used(10, 25));
        ran(2, "0", 4, 7, TaskState.SUCCEEDED, used(40, 25));
        ran(3, "0", 7, 9, TaskState.SUCCEEDED, used(10, 60));
        ran(4, "0", 9, 10, TaskState.SUCCEEDED, Usage.UNKNOWN);

        assertThat(report(START).jobs())
                .extracting(Report.JobRow::sharing)
                .containsExactly(
                        new Report.Sharing(10 * Units.GIB, 80 * Units.GIB, 25, null, 4, 3 * Units.HOUR),
                        null,
                        null,
                        null);
    }

    @Test
    void busySmsAreTheMeanOfTheHeldTimeThatHasThem() {
        observe(0, 0, 3, Use.TASK, 99, 10L);
        observe(0, 3, 4, Use.TASK, 99, 50L);
        observe(0, 4, 5, Use.RESERVED, 0, 0L);
        observe(0, 5, 10, Use.OTHER, 100, 100L);
        observe(1, 0, 2, Use.TASK, 99);
        ran(1, "0", 0, 3, TaskState.SUCCEEDED, new Usage(Units.GIB, null, 99L, 10L));
        ran(2, "1", 0, 2, TaskState.SUCCEEDED, used(1, 99));
        ran(3, "0", 3, 4, TaskState.FAILED, Usage.UNKNOWN);

        Report report = report(START);

        assertThat(report.jobs())
                .extracting(row -> row.time().busySms().percent())
                .containsExactly(10L, null, 50L);
        assertThat(report.gpus())
                .extracting(row -> row.time().busySms().percent())
                .containsExactly(16L, null);
        assertThat(report.reserved().busySms().percent()).isZero();
        assertThat(report.total().busySms().time()).isEqualTo(5.0 * Units.HOUR);
        assertThat(report.jobs())
                .as("busy SMs decide, where utilisation reads full")
                .extracting(Report.JobRow::sharing)
                .containsExactly(
                        new Report.Sharing(Units.GIB, 80 * Units.GIB, 99, 10L, 10, 2.7 * Units.HOUR), null, null);
    }

    @Test
    void eachGpusHoursAddUpToTheTimeWhateverHappened() {
        for (int seed = 0; seed < 20; seed++) {
            Random random = new Random(seed);
            for (double hour = random.nextDouble(); hour < 9.5; hour += 0.5) {
                observe(
                        seed,
                        hour,
                        hour + random.nextDouble(0.5),
                        Use.values()[random.nextInt(4)],
                        random.nextInt(4) == 0 ? null : random.nextInt(101));
                double from = random.nextDouble(10);
                ran(
                        seed,
                        "" + seed,
                        from,
                        from + random.nextDouble(),
                        List.of(
                                        TaskState.SUCCEEDED,
                                        TaskState.FAILED,
                                        TaskState.TIMED_OUT,
                                        TaskState.LOST,
                                        TaskState.CANCELLED,
                                        TaskState.QUEUED)
                                .get(random.nextInt(6)),
                        random.nextBoolean() ? Usage.UNKNOWN : used(1, 30));
            }
        }
        long since = at(1.2345);

        Report report = report(since);
        assertThat(report.gpus())
                .hasSize(20)
                .allSatisfy(gpu -> assertThat(gpu.time().total()).isBetween(END - since - 1.0, END - since + 1.0));
        double parts =
                report.jobs().stream().mapToDouble(row -> row.time().held()).sum()
                        + report.reserved().held()
                        + report.elsewhere().held();
        assertThat(report.total().held()).isBetween(parts - 1, parts + 1);
    }
}
