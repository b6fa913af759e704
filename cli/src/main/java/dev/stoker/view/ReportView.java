package dev.stoker.view;

import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.service.report.GpuTime;
import dev.stoker.service.report.Report;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** {@code stoker report} as tables or JSON. */
public final class ReportView {
    private static final int MOST_JOBS = 20;
    private static final int WIDEST_NAME = 28;
    private static final String BUSY_SMS = "busy SMs";
    private static final List<GpuTime.Kind> ALL = List.of(GpuTime.Kind.values());
    private static final List<GpuTime.Kind> HELD =
            ALL.stream().filter(GpuTime.Kind::isHeld).toList();

    private final Console console;
    private final Style style;
    private final Report report;

    public ReportView(Console console, Report report) {
        this.console = console;
        this.report = report;
        style = console.stdoutStyle();
    }

    /** Fields may be added, and none may change. */
    public static Json json(Report report) {
        Json span = new Json()
                .put("since", Phrases.timestamp(report.since()))
                .put("until", Phrases.timestamp(report.until()));
        return withTime(span, report.total(), ALL)
                .put(
                        "gpus",
                        report.gpus().stream()
                                .map(gpu -> withTime(
                                        new Json()
                                                .put("host", gpu.host())
                                                .put("id", gpu.id())
                                                .put("model", Phrases.orNull(gpu.model())),
                                        gpu.time(),
                                        ALL))
                                .toList())
                .put(
                        "jobs",
                        report.jobs().stream()
                                .map(row -> withTime(
                                                new Json()
                                                        .put("id", StatusJson.id(row.job()))
                                                        .put(
                                                                "name",
                                                                Phrases.orNull(row.job()
                                                                        .spec()
                                                                        .name())),
                                                row.time(),
                                                HELD)
                                        .put("could_share", row.sharing() == null ? null : sharing(row.sharing())))
                                .toList())
                .put("reservations", withTime(new Json(), report.reserved(), HELD))
                .put("other_tasks", withTime(new Json(), report.elsewhere(), HELD));
    }

    public void print() {
        String span = "the last " + Units.duration(report.until() - report.since());
        if (report.gpus().isEmpty()) {
            console.line("No GPU was seen in " + span + ".");
            return;
        }
        console.line(style.bold(
                "GPU-hours of " + span + ", on " + Text.count(report.gpus().size(), "GPU")));
        printTotal();
        printJobs();
        printGpus();
        printSharing();
    }

    private void printTotal() {
        GpuTime total = report.total();
        double known = total.total() - total.of(GpuTime.Kind.UNKNOWN);
        Table table = new Table(4, Integer.MAX_VALUE, console::line);
        for (GpuTime.Kind kind : shown(ALL)) {
            String share =
                    kind == GpuTime.Kind.UNKNOWN || known < 1 ? "" : Math.round(100 * total.of(kind) / known) + "%";
            table.add(List.of(
                    "  " + kind.label(), right(figure(total.of(kind)), 8), right(share, 4), style.dim(meaning(kind))));
        }
        table.finish();
        if (knowsSms()) {
            console.line("  On average " + Phrases.percent(total.busySms().percent()) + " of the SMs were busy, in the "
                    + figure(total.busySms().time()) + " held hours that have a reading of them.");
        }
    }

    private void printJobs() {
        List<GpuTime.Kind> kinds = shown(HELD);
        Map<List<String>, GpuTime> rows = new LinkedHashMap<>();
        report.jobs().stream()
                .limit(MOST_JOBS)
                .forEach(row -> rows.put(List.of(row.job().reference(), name(row.job())), row.time()));
        rows.put(List.of(Phrases.UNKNOWN, "your reservations"), report.reserved());
        rows.put(List.of(Phrases.UNKNOWN, "your other tasks"), report.elsewhere());
        rows.values().removeIf(time -> time.held() == 0);
        if (!rows.isEmpty()) {
            Table table = table(List.of("job", "name"), kinds);
            rows.forEach((names, time) -> table.add(cells(names, time, kinds)));
            if (report.jobs().size() > MOST_JOBS) {
                table.add(List.of(style.dim("and " + Text.count(report.jobs().size() - (long) MOST_JOBS, "smaller job")
                        + ", which --json lists")));
            }
            table.finish();
        }
    }

    private void printGpus() {
        boolean remote = report.gpus().stream().anyMatch(gpu -> !gpu.host().equals(Machine.host()));
        List<GpuTime.Kind> kinds = shown(ALL);
        Table table = table(List.of("gpu"), kinds);
        report.gpus()
                .forEach(gpu -> table.add(cells(
                        List.of(Text.printable((remote ? gpu.host() + " " : "") + gpu.id())), gpu.time(), kinds)));
        table.finish();
    }

    private void printSharing() {
        List<Report.JobRow> rows = report.jobs().stream()
                .filter(row -> row.sharing() != null)
                .limit(MOST_JOBS)
                .toList();
        if (rows.isEmpty()) {
            return;
        }
        console.line("");
        console.line(style.bold("Could have shared a card") + ", with --fast:");
        Table table = new Table(
                style,
                Integer.MAX_VALUE,
                console::line,
                List.of("job", "name", "peak memory", "utilisation", BUSY_SMS, "would fit", "could save"));
        for (Report.JobRow row : rows) {
            Report.Sharing sharing = Objects.requireNonNull(row.sharing());
            table.add(List.of(
                    row.job().reference(),
                    name(row.job()),
                    Units.size(sharing.peakVram()) + " of " + Units.size(sharing.capacity()),
                    sharing.utilisation() + "%",
                    Phrases.percent(sharing.busySms()),
                    sharing.tasks() + " tasks",
                    figure(sharing.saving()) + " h"));
        }
        table.finish();
    }

    private List<GpuTime.Kind> shown(List<GpuTime.Kind> kinds) {
        return kinds.stream()
                .filter(kind -> report.total().of(kind) >= 1
                        || kind.compareTo(GpuTime.Kind.LOST) <= 0
                        || kind == GpuTime.Kind.FREE)
                .toList();
    }

    private Table table(List<String> names, List<GpuTime.Kind> kinds) {
        console.line("");
        List<String> headings = new ArrayList<>(names);
        kinds.forEach(kind -> headings.add(right(kind.label(), width(kind))));
        if (knowsSms()) {
            headings.add(BUSY_SMS);
        }
        return new Table(style, Integer.MAX_VALUE, console::line, headings);
    }

    private boolean knowsSms() {
        return report.total().busySms().percent() != null;
    }

    private List<String> cells(List<String> names, GpuTime time, List<GpuTime.Kind> kinds) {
        List<String> cells = new ArrayList<>(names);
        kinds.forEach(kind -> cells.add(right(figure(time.of(kind)), width(kind))));
        if (knowsSms()) {
            cells.add(right(Phrases.percent(time.busySms().percent()), BUSY_SMS.length()));
        }
        return cells;
    }

    private static String name(Job job) {
        return Style.fit(Text.printable(job.spec().label()), WIDEST_NAME);
    }

    private static String meaning(GpuTime.Kind kind) {
        return switch (kind) {
            case USEFUL -> "held, and computing";
            case IDLE -> "held, but not computing";
            case LOST -> "held by attempts that failed, timed out or were lost";
            case UNMEASURED -> "held, with no reading of the utilisation";
            case OTHERS -> "with colleagues or outside processes, or faulty";
            case FREE -> "nobody had them";
            case UNKNOWN -> "nobody looked; `stoker agent start` keeps watch";
        };
    }

    private static int width(GpuTime.Kind kind) {
        return Math.max(7, kind.label().length());
    }

    private static String right(String text, int columns) {
        return " ".repeat(Math.max(0, columns - text.length())) + text;
    }

    private static String figure(double millis) {
        double hours = millis / Units.HOUR;
        if (hours < 0.005) {
            return millis < 1 ? "0" : "<0.01";
        }
        return String.format(Locale.ROOT, hours < 100 ? "%.2f" : "%.0f", hours);
    }

    private static Json sharing(Report.Sharing sharing) {
        return new Json()
                .put("peak_vram", sharing.peakVram())
                .put("capacity", sharing.capacity())
                .put("gpu_utilisation", sharing.utilisation())
                .put("gpu_busy_sms", sharing.busySms())
                .put("tasks_per_gpu", sharing.tasks())
                .put("saved_hours", hours(sharing.saving()));
    }

    private static Json withTime(Json row, GpuTime time, List<GpuTime.Kind> kinds) {
        Json byKind = new Json();
        kinds.forEach(kind -> byKind.put(kind.label(), hours(time.of(kind))));
        return row.put("hours", byKind)
                .put("busy_sms", time.busySms().percent())
                .put("busy_sms_hours", hours(time.busySms().time()));
    }

    private static BigDecimal hours(double millis) {
        return BigDecimal.valueOf(Math.round(millis / Units.HOUR * 1e6), 6);
    }
}
