package dev.stoker.cli.top;

import dev.stoker.model.Party;
import dev.stoker.model.Reading;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.load.HostLoad;
import dev.stoker.service.machine.GpuStatus;
import dev.stoker.service.machine.Trends;
import dev.stoker.view.GpusView;
import dev.stoker.view.Phrases;
import dev.stoker.view.Style;
import dev.stoker.view.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The devices with their histories and holders, and under them the cores. */
final class MachinePanel {
    private static final int TALLEST = 3;
    private static final int MEMORY_COLUMNS = 11;

    /** What a graph of a percentage needs besides its blocks: the figure, and gaps. */
    private static final int FIGURE_COLUMNS = 7;

    private static final int ROOMY = 72;

    private final Trends trends;
    private final Style style;

    MachinePanel(Trends trends, Style style) {
        this.trends = trends;
        this.style = style;
    }

    /** Graphs are as tall as {@code rows} allows. */
    List<String> lines(int rows, int columns) {
        List<String> notes = new ArrayList<>();
        if (!trends.trouble().isEmpty()) {
            notes.add(style.paint(TaskState.FAILED, Text.printable(trends.trouble())));
        } else if (trends.rows().isEmpty()) {
            notes.add(
                    style.dim(trends.sheet().hasDriver() ? "The driver reports no GPUs." : "No GPU driver was found."));
        }
        if (!trends.sheet().waiters().isEmpty()) {
            notes.add(style.dim("In line: ")
                    + trends.sheet().waiters().stream()
                            .limit(5)
                            .map(waiter -> party(waiter.party()))
                            .collect(Collectors.joining(", ")));
        }
        List<String> lines = devices(rows - notes.size() - 1, columns);
        lines.add(host(columns));
        lines.addAll(notes);
        return lines;
    }

    private List<String> devices(int rows, int columns) {
        List<GpuStatus.Row> all = trends.rows();
        List<String> lines = new ArrayList<>();
        if (all.isEmpty() || rows < 2) {
            return lines;
        }
        int shown = all.size() < rows ? all.size() : rows - 2;
        int ids = Math.clamp(
                all.stream()
                        .mapToInt(row -> Style.width(Text.printable(row.device().id())))
                        .max()
                        .orElse(0),
                3,
                Math.max(3, columns / 6));
        boolean measured = all.stream().anyMatch(row -> row.device().hasDriver());
        int height = measured && columns >= ROOMY ? Math.clamp((rows - 1) / all.size(), 1, TALLEST) : 1;
        int about = measured ? Math.clamp(columns * 2L / 5 - ids, 5, 43) : Math.max(0, columns - ids - 1);
        int room = columns - ids - about - MEMORY_COLUMNS - 10;
        // Earlier readings count too, so that one missed reading does not move the columns.
        boolean withSms = room >= FIGURE_COLUMNS
                && all.stream()
                        .flatMap(row -> trends.busySms(row.device()).stream())
                        .anyMatch(percent -> percent != Trends.UNKNOWN);
        int graph = Math.max(0, withSms ? (room - FIGURE_COLUMNS) / 3 : room / 2);
        lines.add(style.dim(cell(measured ? "GPU" : "DEV", ids) + " "
                + cell(height > 1 ? "MODEL AND HOLDER" : "HOLDER", about)
                + (measured
                        ? " " + cell(graph > 6 ? "UTILISATION" : "UTIL", graph + FIGURE_COLUMNS)
                                + (withSms ? cell(graph > 2 ? "BUSY SMS" : "SMS", graph + FIGURE_COLUMNS) : "")
                                + "MEMORY"
                        : "")));
        for (GpuStatus.Row row : all.subList(0, shown)) {
            List<String> words = about(row, height, about);
            Reading reading = row.reading();
            Reading.Memory memory = reading.memory();
            List<String> load = percentage(trends.utilisation(row.device()), reading.utilisation(), graph, height);
            List<String> sms = percentage(trends.busySms(row.device()), reading.busySms(), graph, height);
            List<String> fill = Graph.rows(trends.memory(row.device()), graph, height);
            for (int i = 0; i < height; i++) {

                String bytes = i < height - 1
                        ? ""
                        : memory == null ? "-" : Units.size(memory.used()) + "/" + Units.size(memory.total());
                lines.add(style.bold(cell(i == 0 ? Text.printable(row.device().id()) : "", ids)) + " "
                        + cell(words.get(i), about)
                        + (measured
                                ? " " + load.get(i) + (withSms ? sms.get(i) : "") + style.memory(fill.get(i)) + " "
                                        + bytes
                                : ""));
            }
        }
        if (shown < all.size()) {
            long free = all.stream().skip(shown).filter(GpuStatus.Row::free).count();
            lines.add(style.dim("and " + (all.size() - shown) + " more, " + free + " of them free; d shows all"));
        }
        return lines;
    }

    /** A graph with the latest figure beside its last row. */
    private List<String> percentage(List<Integer> history, @Nullable Long latest, int columns, int height) {
        List<String> rows = Graph.rows(history, columns, height);
        return IntStream.range(0, height)
                .mapToObj(i -> style.paint(TaskState.RUNNING, rows.get(i))
                        + " %4s  ".formatted(i < height - 1 ? "" : Phrases.percent(latest)))
                .toList();
    }

    private List<String> about(GpuStatus.Row row, int height, int columns) {
        Reading reading = row.reading();
        Long power = reading.power();
        String model = Words.model(row.device());
        String health = style.dim((reading.temperature() == null ? "" : reading.temperature() + "°C ")
                + (power == null ? "" : power / 1000 + "W"));
        return switch (height) {
            case 1 -> List.of(holder(row));
            case 2 -> List.of(Style.fit(model, columns - Style.width(health) - 2) + "  " + health, holder(row));
            default -> List.of(model, holder(row), health);
        };
    }

    private String holder(GpuStatus.Row row) {
        String fault = row.reading().fault();
        if (fault != null) {
            return style.paint(TaskState.FAILED, Text.printable(fault));
        }
        if (row.free()) {
            return style.paint(TaskState.SUCCEEDED, "free");
        }
        Map<String, Integer> holders = new LinkedHashMap<>();
        row.holds()
                .forEach(hold -> holders.merge(
                        hold.isReservation()
                                ? style.paint(TaskState.HELD, "reserved by " + party(hold.party()))
                                : party(hold.party()),
                        1,
                        Integer::sum));
        row.outsiders().stream()
                .filter(process -> row.holds().isEmpty() || process.isLarge())
                .forEach(process -> holders.merge(
                        style.paint(
                                TaskState.HELD,
                                Text.printable(("outsider "
                                                + Objects.requireNonNullElse(process.user(), "pid " + process.pid())
                                                + " " + process.name())
                                        .strip())),
                        1,
                        Integer::sum));
        String idle = GpusView.isHeldButIdle(row) ? style.paint(TaskState.HELD, "idle") + ", " : "";
        return holders.isEmpty()
                ? style.paint(TaskState.HELD, "outsider")
                : idle
                        + holders.entrySet().stream()
                                .map(holder ->
                                        (holder.getValue() > 1 ? holder.getValue() + "× " : "") + holder.getKey())
                                .collect(Collectors.joining(", "));
    }

    /** A block for each core, or for each group of cores where there are too many. */
    private String host(int columns) {
        HostLoad.Sample host = trends.host();
        List<Integer> cores = host.cores();
        String memory = style.dim("  RAM ") + Units.size(host.memoryUsed()) + "/" + Units.size(host.memoryTotal());
        if (cores.isEmpty()) {
            return style.bold("CPU ") + "-" + memory;
        }
        String mean = " " + host.mean() + "% of " + Text.count(cores.size(), "core");
        int group = Math.ceilDiv(cores.size(), Math.max(1, columns - 4 - Style.width(mean + memory)));
        List<Integer> blocks = IntStream.range(0, Math.ceilDiv(cores.size(), group))
                .mapToObj(i -> (int) cores.stream()
                        .skip((long) i * group)
                        .limit(group)
                        .mapToInt(Integer::intValue)
                        .average()
                        .orElse(0))
                .toList();
        return style.bold("CPU ")
                + style.paint(
                        TaskState.RUNNING, Graph.rows(blocks, blocks.size(), 1).getFirst())
                + mean
                + memory;
    }

    private static String party(Party party) {
        return Text.printable(party.user() + (party.purpose().isEmpty() ? "" : ": " + party.purpose()));
    }

    static String cell(String text, int columns) {
        return Style.pad(Style.fit(text, columns), columns);
    }
}
