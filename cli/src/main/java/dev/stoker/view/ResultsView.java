package dev.stoker.view;

import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.service.results.Results;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.jspecify.annotations.Nullable;

/** {@code stoker results} as a table, CSV or JSON. */
public final class ResultsView {
    private static final int WIDEST_CELL = 60;

    private final Console console;
    private final Job job;
    private final List<String> metrics;
    private final Results results;
    private final List<String> params;

    public ResultsView(Console console, Job job, List<String> metrics, Results results) {
        this.console = console;
        this.job = job;
        this.metrics = metrics;
        this.results = results;
        params = job.spec().work().names();
    }

    public void printTable() {
        Style style = console.stdoutStyle();
        List<String> headings = headings().stream().map(Text::printable).toList();
        Table table = new Table(style, Integer.MAX_VALUE, console::line, headings);
        results.visit(row -> {
            Long time = row.time();
            List<@Nullable String> measured = Arrays.asList(
                    time == null ? null : Units.duration(time),
                    Phrases.size(row.usage().peakVram()),
                    Phrases.size(row.usage().peakMemory()));
            return table.add(cells(row, measured).stream()
                    .map(cell -> cell == null ? Phrases.UNKNOWN : Style.fit(Text.printable(cell), WIDEST_CELL))
                    .toList());
        });
        table.finish();
    }

    /** The last two columns repeat the task's id as whole numbers, since pandas reads 1.1 and 1.10 as one number. */
    public void printCsv() {
        List<@Nullable String> headings = new ArrayList<>(headings());
        headings.addAll(List.of(builtIn("job"), builtIn("index")));
        printRecord(headings);
        results.visit(row -> {
            List<@Nullable String> cells = cells(
                    row,
                    Arrays.asList(
                            Objects.toString(Phrases.seconds(row.time()), null),
                            Objects.toString(row.usage().peakVram(), null),
                            Objects.toString(row.usage().peakMemory(), null)));
            cells.add(job.isShared() ? null : Long.toString(job.id()));
            cells.add(Integer.toString(row.task().id().index()));
            return printRecord(cells);
        });
    }

    public void printJson() {
        StatusJson.printWithList(
                console,
                new Json().put("job", StatusJson.id(job)),
                "results",
                list -> results.visit(row -> list.add(json(row, metrics))));
    }

    /** Fields may be added, and none may change. */
    public static Json json(Results.Row row, List<String> metrics) {
        Json found = new Json();
        for (String metric : metrics) {
            BigDecimal number = Results.number(row.metrics().get(metric));
            found.put(metric, number != null ? number : row.metrics().get(metric));
        }
        return new Json()
                .put("task", row.task().id().toString())
                .put("state", row.task().state().label())
                .put("params", row.task().point().params())
                .put("metrics", found)
                .put("time", Phrases.seconds(row.time()))
                .put("peak_vram", row.usage().peakVram())
                .put("peak_mem", row.usage().peakMemory())
                .put("gpu_utilisation", row.usage().utilisation())
                .put("gpu_busy_sms", row.usage().busySms())
                .put("code", Phrases.orNull(row.codeVersion()))
                .put("command", row.task().command().shellLine());
    }

    private List<String> headings() {
        List<String> headings = new ArrayList<>(List.of(builtIn("task")));
        headings.addAll(params);
        headings.addAll(metrics);
        Stream.of("state", "time", "peak_vram", "peak_mem", "code")
                .map(this::builtIn)
                .forEach(headings::add);
        if (showsCommand()) {
            headings.add(builtIn("command"));
        }
        return headings;
    }

    /** Readers of CSV drop one of two columns with the same name. */
    private String builtIn(String name) {
        return params.contains(name) || metrics.contains(name) ? "stoker_" + name : name;
    }

    private List<@Nullable String> cells(Results.Row row, List<@Nullable String> measured) {
        List<@Nullable String> cells = new ArrayList<>();
        cells.add(row.task().id().toString());
        params.forEach(param -> cells.add(row.task().point().params().get(param)));
        metrics.forEach(metric -> cells.add(row.metrics().get(metric)));
        cells.add(row.task().state().label());
        cells.addAll(measured);
        cells.add(Phrases.orNull(row.codeVersion()));
        if (showsCommand()) {
            cells.add(row.task().command().shellLine());
        }
        return cells;
    }

    private boolean showsCommand() {
        return job.spec().work().template() == null;
    }

    private boolean printRecord(List<@Nullable String> cells) {
        boolean terminal = console.stdoutStyle().terminal();
        String record =
                CSVFormat.DEFAULT.format(cells.stream().map(ResultsView::asText).toArray());
        return console.line(terminal ? Text.printable(record) : record);
    }

    /** A spreadsheet would run a cell that starts like a formula. */
    private static String asText(@Nullable String cell) {
        if (cell == null || cell.isEmpty()) {
            return "";
        }
        return ("=+-@\t\r".indexOf(cell.charAt(0)) >= 0 && Results.number(cell) == null ? "'" : "")
                + Text.wellFormed(cell);
    }
}
