package dev.stoker.view;

import dev.stoker.model.Device;
import dev.stoker.model.Figure;
import dev.stoker.model.Figure.Measure;
import dev.stoker.model.Inventory;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.service.hold.BenchResults;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code stoker bench} for people. */
public final class BenchView {
    private static final MathContext DIGITS = new MathContext(4);

    private final Style style;
    private final BenchResults sheet;

    public BenchView(Style style, BenchResults sheet) {
        this.style = style;
        this.sheet = sheet;
    }

    /** In TFLOPS or in GB/s, which are powers of ten. */
    static @Nullable BigDecimal value(Figure figure) {
        Long rate = figure.rate();
        return rate == null
                ? null
                : BigDecimal.valueOf(rate, figure.measure().countsOperations() ? 12 : 9)
                        .round(DIGITS);
    }

    static String unit(Measure measure) {
        return measure.countsOperations() ? "TFLOPS" : "GB/s";
    }

    public void render(Sink<String> lines) {
        List<String> headings = new ArrayList<>(List.of("GPU", "MODEL"));
        Measure.OF_ONE_DEVICE.forEach(measure -> headings.add(name(measure) + " " + unit(measure)));
        Table table = new Table(style, Integer.MAX_VALUE, lines, headings);
        sheet.rows().forEach(row -> table.add(cells(row)));
        table.finish();
        matrix(lines);
        lines.add("");
        legend(lines);
        List<String> remarks = remarks();
        if (!remarks.isEmpty()) {
            lines.add("");
        }
        remarks.forEach(remark -> lines.add(Text.printable(remark)));
    }

    private List<String> cells(BenchResults.Row row) {
        List<String> cells = new ArrayList<>(List.of(Text.printable(row.device().id()), Words.model(row.device())));
        for (Measure measure : Measure.OF_ONE_DEVICE) {
            cells.add(row.figure(measure)
                    .map(figure -> sheet.slowBy(row, figure).isPresent()
                            ? style.paint(TaskState.HELD, cell(figure) + " slow")
                            : cell(figure))
                    .orElse(Phrases.UNKNOWN));
        }
        return cells;
    }

    private String cell(Figure figure) {
        BigDecimal value = value(figure);
        if (value == null) {
            return figure.failed() ? style.paint(TaskState.FAILED, "failed") : Phrases.UNKNOWN;
        }
        return value.toPlainString() + (figure.measure() == Measure.PEER_THROUGH_HOST ? "*" : "");
    }

    private void matrix(Sink<String> lines) {
        List<Device> linked = sheet.pairs().stream()
                .flatMap(pair -> Stream.of(pair.from(), pair.to()))
                .distinct()
                .toList();
        if (linked.isEmpty()) {
            return;
        }
        lines.add("");
        List<String> headings = new ArrayList<>(List.of("PEER GB/s"));
        linked.forEach(to -> headings.add("to " + to.id()));
        Table table = new Table(style, Integer.MAX_VALUE, lines, headings);
        for (Device from : linked) {
            List<String> cells = new ArrayList<>(List.of("from " + from.id()));
            linked.forEach(to -> cells.add(sheet.pairs().stream()
                    .filter(pair -> pair.from().equals(from) && pair.to().equals(to))
                    .map(pair -> cell(pair.figure()))
                    .findFirst()
                    .orElse(Phrases.UNKNOWN)));
            table.add(cells);
        }
        table.finish();
    }

    /** Says what was timed, and on which GPUs where they differ. */
    private void legend(Sink<String> lines) {
        Table table = new Table(2, Integer.MAX_VALUE, lines);
        for (Measure measure : Measure.OF_ONE_DEVICE) {
            Map<String, List<Device>> users = new LinkedHashMap<>();
            sheet.rows()
                    .forEach(row -> row.figure(measure)
                            .filter(figure -> !figure.instruction().isEmpty())
                            .ifPresent(figure -> users.computeIfAbsent(figure.instruction(), _ -> new ArrayList<>())
                                    .add(row.device())));
            users.forEach((instruction, devices) -> table.add(List.of(
                    name(measure),
                    style.dim(instruction
                            + gloss(measure)
                            + (users.size() > 1 ? " on GPU " + Inventory.ids(devices) : "")))));
            if (measure == Measure.TENSOR && !users.isEmpty()) {
                table.add(
                        List.of("", style.dim("H100 and later data-centre GPUs peak higher with other instructions")));
            }
        }
        sheet.pairs().stream()
                .map(BenchResults.Pair::figure)
                .sorted(Comparator.comparing(Figure::measure))
                .map(figure ->
                        List.of(name(figure.measure()), style.dim(figure.instruction() + gloss(figure.measure()))))
                .distinct()
                .forEach(table::add);
        table.finish();
    }

    private List<String> remarks() {
        List<String> remarks = new ArrayList<>();
        for (BenchResults.Row row : sheet.rows()) {
            String gpu = "GPU " + row.device().id();
            for (Figure figure : row.figures()) {
                sheet.slowBy(row, figure)
                        .ifPresent(percent -> remarks.add(gpu + " is slow: " + name(figure.measure()) + " is " + percent
                                + "% below the others of its model"));
                if (figure.problem() != null) {
                    remarks.add(gpu + " has no " + name(figure.measure()) + " figure: " + figure.problem());
                }
            }
            if (row.failure() != null) {
                remarks.add(gpu + ": " + row.failure());
            }
            if (row.shared()) {
                remarks.add(gpu + " had other work, so its figures may be low");
            }
        }
        sheet.pairs().stream()
                .filter(pair -> pair.figure().failed())
                .forEach(pair -> remarks.add("Copy from GPU " + pair.from().id() + " to "
                        + pair.to().id() + ": " + pair.figure().problem()));
        if (sheet.pairsFailure() != null) {
            remarks.add("Copies between GPUs: " + sheet.pairsFailure());
        }
        return remarks;
    }

    private static String name(Measure measure) {
        return switch (measure) {
            case FP32, TENSOR, MEMORY, PEER -> measure.name();
            case HOST_TO_DEVICE -> "HOST";
            case PEER_THROUGH_HOST -> "PEER*";
        };
    }

    private static String gloss(Measure measure) {
        return switch (measure) {
            case FP32, TENSOR -> "";
            case MEMORY -> ", bytes read plus bytes written";
            case HOST_TO_DEVICE -> ", from pinned host memory to the GPU";
            case PEER -> ", one direction at a time";
            case PEER_THROUGH_HOST -> ", through host memory: no peer access";
        };
    }
}
