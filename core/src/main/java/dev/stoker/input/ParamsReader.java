package dev.stoker.input;

import dev.stoker.model.Limits;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Reads the file of {@code --params}: CSV, TSV or JSON Lines, told apart by content. */
public final class ParamsReader {
    /** What was read. The notes say, a line each, where the file was not taken literally; they do not name it. */
    public record Table(List<String> columns, int rows, List<String> notes) {}

    private ParamsReader() {}

    /**
     * The caller closes the stream.
     *
     * @param placeholders the names that the command uses, whose spelling a like header takes
     * @param rows gets each row as it is read, with one cell per column
     */
    public static Table read(InputStream in, String name, Set<String> placeholders, Consumer<List<String>> rows) {
        TextInput input = new TextInput(in, name);
        Notes notes = new Notes();
        TableLines lines = new TableLines(input, notes);
        List<String> sample = lines.sample();
        if (sample.isEmpty()) {
            throw input.fault("the file is empty; write a header line, then a row for each point");
        }
        ColumnNames names = new ColumnNames(placeholders);
        Rows table = JsonRows.recognises(sample)
                ? new JsonRows(lines, names, notes)
                : new CsvRows(lines, sample, names, notes);
        TotalRows totals = new TotalRows();
        int count = 0;
        for (List<String> row = table.next(); row != null; row = table.next()) {
            if (++count > Limits.TASKS) {
                throw input.fault(lines.number(), "a job holds at most 10 million tasks; split the file");
            }
            OddCells.note(table.columns(), row, placeholders, lines.number(), notes);
            totals.note(row, lines.number(), notes);
            rows.accept(row);
        }
        if (count == 0) {
            throw input.fault(lines.number(), "the file ends with no rows under its header; add a row for each point");
        }
        return new Table(table.columns(), count, notes.all());
    }
}
