package dev.stoker.view;

import dev.stoker.json.Json;
import dev.stoker.model.Command;
import dev.stoker.model.Curve;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.Usage;
import dev.stoker.model.Values;
import dev.stoker.service.results.Columns;
import dev.stoker.service.results.Groups;
import dev.stoker.service.results.History;
import dev.stoker.service.results.Results;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.jspecify.annotations.Nullable;

/** {@code stoker results} as a table, CSV or JSON. */
public final class ResultsView {
    private static final int WIDEST_CELL = 60;
    private static final int WIDEST_REASON = 120;
    private static final MathContext DIGITS_OF_A_MEAN = new MathContext(6);

    private final Console console;
    private final Results results;
    private final Columns columns;
    private final Format format;

    /** How the rows are printed. */
    public enum Format {
        TABLE,
        CSV,
        JSON
    }

    /** {@code exact} gives the cell for CSV, and {@code readable} for a table. */
    private record Column<T>(
            String heading, Function<T, @Nullable Object> exact, Function<T, @Nullable String> readable) {
        static <T> Column<T> of(String heading, Function<T, @Nullable Object> cell) {
            return cut(heading, cell, WIDEST_CELL);
        }

        static <T> Column<T> cut(String heading, Function<T, @Nullable Object> cell, int width) {
            return new Column<>(heading, cell, item -> {
                Object value = cell.apply(item);
                return value == null ? null : Style.fit(Text.printable(value.toString()), width);
            });
        }

        <S> Column<S> via(Function<S, T> part) {
            return new Column<>(
                    heading, item -> exact.apply(part.apply(item)), item -> readable.apply(part.apply(item)));
        }
    }

    public ResultsView(Console console, Results results, Format format) {
        this.console = console;
        this.results = results;
        this.format = format;
        columns = results.columns();
    }

    /** Each of these returns the number of rows. */
    public long printRows() {
        List<Column<Results.Row>> shown = identity();
        columns.metrics().forEach(metric -> shown.add(value(metric)));
        shown.add(value(columns.own("state")));
        shown.add(new Column<>(
                columns.own("time"),
                row -> Phrases.seconds(row.time()),
                row -> row.time() == null ? null : Units.duration(row.time())));
        shown.add(size("peak_vram", Usage::peakVram));
        shown.add(size("peak_mem", Usage::peakMemory));
        shown.add(Column.of(columns.own("code"), row -> Phrases.orNull(row.codeVersion())));
        List<@Nullable Command> templates = new ArrayList<>();
        results.jobs().forEach(job -> templates.add(job.spec().work().template()));
        if (templates.contains(null) || new HashSet<>(templates).size() > 1) {
            shown.add(Column.of(
                    columns.own("command"), row -> row.task().command().shellLine()));
        }
        if (format != Format.JSON && results.hasFailures()) {
            shown.add(Column.cut(columns.own("reason"), Results.Row::reason, WIDEST_REASON));
        }
        shown.addAll(wholeNumbers());
        return print("results", shown, row -> ResultsJson.row(row, columns), sink -> results.visit(sink::add));
    }

    public long printGroups(Groups groups) {
        List<Column<Groups.Group>> shown = new ArrayList<>();
        groups.by()
                .forEach(name -> shown.add(Column.of(name, group -> group.key().get(name))));
        shown.add(Column.of(columns.own("tasks"), Groups.Group::tasks));
        for (String metric : groups.metrics()) {
            shown.add(rounded(metric + "_mean", group -> group.metric(metric).mean()));
            shown.add(rounded(metric + "_std", group -> group.metric(metric).deviation()));
            shown.add(Column.of(
                    columns.own(metric + "_count"),
                    group -> group.metric(metric).count()));
        }
        shown.add(new Column<>(
                columns.own(columns.own("time") + "_mean"),
                group -> group.time().mean(),
                group -> {
                    BigDecimal seconds = Values.number(group.time().mean());
                    return seconds == null
                            ? null
                            : Units.duration(seconds.movePointRight(3).longValue());
                }));
        return print(
                "groups",
                shown,
                group -> ResultsJson.group(group, groups),
                sink -> groups.all().forEach(sink::add));
    }

    public long printHistory(History history) {
        List<Column<History.Point>> shown = new ArrayList<>();
        identity().forEach(column -> shown.add(column.via(History.Point::row)));
        shown.add(Column.of(columns.own("metric"), History.Point::metric));
        shown.add(Column.of(columns.params().contains("step") ? columns.own("step") : "step", History.Point::step));
        shown.add(Column.of(columns.own("value"), History.Point::value));
        wholeNumbers().forEach(column -> shown.add(column.via(History.Point::row)));
        return print("history", shown, ResultsJson::point, sink -> results.visit(row -> history.visit(row, sink::add)));
    }

    private List<Column<Results.Row>> identity() {
        List<Column<Results.Row>> shown = new ArrayList<>();
        shown.add(Column.of(columns.own("task"), row -> row.task().id()));
        columns.params().forEach(param -> shown.add(value(param)));
        return shown;
    }

    /** CSV repeats the task's id as whole numbers, since pandas reads 1.1 and 1.10 as one number. */
    private List<Column<Results.Row>> wholeNumbers() {
        return format != Format.CSV
                ? List.of()
                : List.of(
                        Column.of(
                                columns.own("job"),
                                row -> row.job().isShared()
                                        ? null
                                        : Long.toString(row.job().id())),
                        Column.of(columns.own("index"), row -> row.task().id().index()));
    }

    private Column<Results.Row> value(String name) {
        return Column.of(name, row -> columns.value(row, name));
    }

    private Column<Results.Row> size(String name, Function<Usage, @Nullable Long> bytes) {
        return new Column<>(
                columns.own(name), row -> bytes.apply(row.usage()), row -> Phrases.size(bytes.apply(row.usage())));
    }

    private Column<Groups.Group> rounded(String name, Function<Groups.Group, @Nullable String> value) {
        return new Column<>(columns.own(name), group -> value.apply(group), group -> {
            BigDecimal number = Values.number(value.apply(group));
            return number == null
                    ? value.apply(group)
                    : Curve.format(number.round(DIGITS_OF_A_MEAN).doubleValue());
        });
    }

    private <T> long print(String field, List<Column<T>> shown, Function<T, Json> json, Consumer<Sink<T>> source) {
        AtomicLong count = new AtomicLong();
        Consumer<Sink<T>> items = sink -> source.accept(item -> {
            count.incrementAndGet();
            return sink.add(item);
        });
        switch (format) {
            case JSON ->
                StatusJson.printWithList(
                        console,
                        ResultsJson.head(results),
                        field,
                        list -> items.accept(item -> list.add(json.apply(item))));
            case CSV -> {
                printRecord(shown.stream().map(column -> asText(column.heading)));
                items.accept(item -> printRecord(shown.stream().map(column -> asText(column.exact.apply(item)))));
            }
            case TABLE -> {
                Table table = new Table(
                        console.stdoutStyle(),
                        Integer.MAX_VALUE,
                        console::line,
                        shown.stream()
                                .map(column -> Text.printable(column.heading))
                                .toList());
                items.accept(item -> table.add(shown.stream()
                        .map(column -> Objects.requireNonNullElse(column.readable.apply(item), Phrases.UNKNOWN))
                        .toList()));
                table.finish();
            }
        }
        return count.get();
    }

    private boolean printRecord(Stream<String> cells) {
        String record = CSVFormat.DEFAULT.format(cells.toArray());
        return console.line(console.stdoutStyle().terminal() ? Text.printable(record) : record);
    }

    /** A spreadsheet would run a cell that starts like a formula. */
    private static String asText(@Nullable Object value) {
        String cell = Objects.toString(value, "");
        boolean isFormula = !cell.isEmpty()
                && "=+-@\t\r".indexOf(cell.charAt(0)) >= 0
                && Values.number(cell) == null
                && !cell.equals("-inf");
        return (isFormula ? "'" : "") + Text.wellFormed(cell);
    }
}
