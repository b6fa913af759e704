package dev.stoker.view;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Device;
import dev.stoker.model.Job;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.terminal.Terminal;
import dev.stoker.process.LogFile;
import dev.stoker.process.LogTail;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The live lines of a foreground job: a bar, then a line for each device. */
final class Dashboard {
    private static final int NARROW = 60;

    private final Style style;
    private final Job job;
    private final Activity activity;

    Dashboard(Style style, Job job, Activity activity) {
        this.style = style;
        this.job = job;
        this.activity = activity;
    }

    List<String> lines(Counts counts, String waiting) {
        long now = System.currentTimeMillis();
        Terminal.Size size = Terminal.size(style.fd());
        List<String> lines = new ArrayList<>(List.of(headline(counts, size.columns() - 1, now)));
        if (!waiting.isEmpty()) {
            lines.add(style.dim("waiting: " + Text.printable(waiting)));
        }
        record Seat(String place, @Nullable Task task) {}
        List<Seat> seats = new ArrayList<>();
        for (Device device : activity.devices()) {
            String place = (device.kind() == Device.Kind.OPAQUE ? "" : "GPU ") + Text.printable(device.id());
            List<Task> there = activity.running().stream()
                    .filter(task -> Objects.requireNonNull(task.latest())
                            .location()
                            .gpus()
                            .contains(device.id()))
                    .toList();
            there.forEach(task -> seats.add(new Seat(place, task)));
            if (there.isEmpty()) {
                seats.add(new Seat(place, null));
            }
        }
        if (activity.devices().isEmpty()) {
            activity.running().forEach(task -> seats.add(new Seat("CPU", task)));
        }
        int room = Math.max(1, size.rows() - 2 - lines.size());
        int shown = seats.size() > room ? room - 1 : seats.size();
        Table table = new Table(5, Integer.MAX_VALUE, lines::add);
        seats.subList(0, shown)
                .forEach(location -> table.add(cells(location.place, location.task, size.columns(), now)));
        table.finish();
        if (shown < seats.size()) {
            lines.add(style.dim("and " + (seats.size() - shown) + " more"));
        }
        return lines;
    }

    private String headline(Counts counts, int columns, long now) {
        int done = counts.total() - counts.unsettled();
        OptionalLong left =
                job.streaming() ? OptionalLong.empty() : activity.timeLeft(counts.of(TaskState.QUEUED), now);
        String text = done + "/" + counts.total()
                + (counts.failures() > 0 ? "  " + style.paint(TaskState.FAILED, counts.failures() + " failed") : "")
                + (columns < NARROW
                        ? ""
                        : "  " + counts.of(TaskState.RUNNING) + " running  " + Words.wholeSeconds(activity.elapsed()))
                + (left.isPresent()
                        ? "  about " + Words.wholeSeconds(left.getAsLong() + Units.SECOND - 1) + " left"
                        : "");
        int length = Math.min(Math.min(40, columns / 4), columns - Style.width(text) - 1);
        if (length < 4) {
            return text;
        }
        return style.bar(done, counts.total(), length) + " " + text;
    }

    private List<String> cells(String place, @Nullable Task task, int columns, long now) {
        Attempt attempt = task == null ? null : task.latest();
        if (task == null || attempt == null) {
            return List.of(style.bold(place), style.dim("idle"));
        }
        List<String> cells = new ArrayList<>(
                List.of(style.bold(place), task.id().brief(), Words.wholeSeconds(attempt.elapsed(now))));
        if (columns >= NARROW) {
            cells.add(Style.fit(Text.printable(task.label(job.spec().work())), columns / 3));
        }
        cells.add(style.dim(LogTail.lastLine(LogFile.of(attempt))));
        return cells;
    }
}
