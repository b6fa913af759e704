package dev.stoker.input;

import dev.stoker.input.CsvRecords.Row;
import dev.stoker.model.Text;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Delimited text, as people and spreadsheets save it. */
final class CsvRows implements Rows {
    private static final Pattern EXCEL_HINT = Pattern.compile("(?i)\"?sep=(?:\\\\t|([^\"]))\"?[,;\\s]*");

    private static final Pattern DASHES = Pattern.compile("[-\\u2013\\u2014=]*");

    private final TableLines lines;
    private final Notes notes;
    private final CsvLayout layout;
    private final int firstLine;
    private final CsvRecords records;
    private final BitSet inUse;
    private final List<String> columns;
    private final DecimalCommas decimals;

    CsvRows(TableLines lines, List<String> sample, ColumnNames names, Notes notes) {
        this.lines = lines;
        this.notes = notes;
        Matcher hint = EXCEL_HINT.matcher(sample.getFirst());
        CsvLayout detected;
        if (hint.matches()) {
            lines.next();
            detected = CsvLayout.detect(
                    sample.subList(1, sample.size()), hint.group(1) == null ? "\t" : hint.group(1), names);
        } else {
            detected = CsvLayout.detect(sample, names);
        }
        firstLine = lines.number() + 1;
        if (detected == null) {
            throw lines.fault(firstLine, "no header can be read; name the columns here, and close any quote");
        }
        layout = detected;
        Row header = layout.header();
        if (layout.matches() == 0 && header.cells().stream().anyMatch(DecimalCommas::isNumber)) {
            throw lines.fault(lineOf(header), "this row holds values, not names; put a header above it, like lr,seed");
        }
        if (layout.titled()) {
            notes.once("title", "the header is on line " + lineOf(header) + "; the text above it was skipped");
        }
        inUse = columnsInUse(layout);
        columns = names.of(select(header), lines, lineOf(header), notes);
        List<List<String>> body =
                layout.body().stream().filter(this::fits).map(this::select).toList();
        decimals = new DecimalCommas(columns, body, layout.hasSemicolons(), lines, notes);
        if (startsWithUnits(body)) {
            notes.once("units", "the first row has words where the others have numbers; delete it if it holds units");
        }
        records = new CsvRecords(lines::next, layout.delimiter());
    }

    @Override
    public List<String> columns() {
        return columns;
    }

    @Override
    public @Nullable List<String> next() {
        for (Row row = nextRecord(); row != null; row = nextRecord()) {
            if (holdsValues(row)) {
                if (!fits(row)) {
                    throw lines.fault(lineOf(row), describeMisfit(row));
                }
                return decimals.read(select(row), lineOf(row));
            }
        }
        return null;
    }

    /** The named columns, and those among them that lack only a name, like the index that pandas writes. */
    private static BitSet columnsInUse(CsvLayout layout) {
        BitSet inUse = filledCells(layout.header());
        int width = inUse.length();
        layout.body().forEach(row -> inUse.or(filledCells(row)));
        return inUse.get(0, width);
    }

    /** Whether the first row has no number, but a word at the top of a column of numbers. */
    private static boolean startsWithUnits(List<List<String>> body) {
        if (body.size() < 3 || body.getFirst().stream().anyMatch(DecimalCommas::isNumber)) {
            return false;
        }
        return IntStream.range(0, body.getFirst().size())
                .filter(column -> !DASHES.matcher(body.getFirst().get(column)).matches())
                .anyMatch(column -> body.stream().skip(1).allMatch(row -> DecimalCommas.isNumber(row.get(column))));
    }

    private static BitSet filledCells(Row row) {
        BitSet filled = new BitSet();
        for (int i = 0; i < row.cells().size(); i++) {
            filled.set(i, !row.cells().get(i).isBlank());
        }
        return filled;
    }

    private @Nullable Row nextRecord() {
        int line = lines.number() + 1;
        try {
            return records.next();
        } catch (CsvRecords.BrokenQuoteException _) {
            throw lines.fault(
                    line,
                    "a quoted cell is not closed, has text after its quote, or passes 128 KiB;"
                            + " put quotes around the whole cell, and write \"\" for a quote inside it");
        }
    }

    private boolean holdsValues(Row row) {
        if (row.offset() <= layout.header().offset() || row.filled() == 0) {
            return false;
        }
        if (columns.size() > 1 && row.cells().equals(layout.header().cells())) {
            notes.once("header", "line " + lineOf(row) + " repeats the header; such lines were skipped");
            return false;
        }
        if (columns.size() > 1
                && row.cells().stream().allMatch(cell -> DASHES.matcher(cell).matches())) {
            notes.once("dashes", "line " + lineOf(row) + " holds only dashes; such lines were skipped");
            return false;
        }
        if (row.isComment()) {
            boolean isProse = CsvRecords.isSpaces(layout.delimiter())
                    && row.cells().getFirst().startsWith("# ");
            boolean skipped = columns.size() > 1 && (row.filled() == 1 || !fits(row) || isProse);
            notes.once(
                    "comment " + skipped,
                    "line " + lineOf(row) + " starts with # and was "
                            + (skipped ? "skipped as a comment" : "read as a row; delete it if it is a comment"));
            return !skipped;
        }
        return true;
    }

    private boolean fits(Row row) {
        for (int i = 0; i < row.cells().size(); i++) {
            if (!inUse.get(i) && !row.cells().get(i).isBlank()) {
                return false;
            }
        }
        return row.cells().size() >= inUse.length();
    }

    private String describeMisfit(Row row) {
        int cells = row.cells().size();
        String separator = switch (layout.delimiter()) {
            case '\t' -> "a tab";
            case CsvRecords.SPACES, CsvRecords.WIDE_SPACES -> "spaces";
            default -> "'" + layout.delimiter() + "'";
        };
        String counts = "the row has " + Text.count(cells, "cell") + " and the header on line "
                + lineOf(layout.header()) + " has " + inUse.length();
        if (cells < inUse.length()) {
            return counts + "; fill in the row or delete it";
        }
        return cells > layout.header().cells().size()
                ? counts + "; put quotes around a value that contains " + separator
                : "a value stands in a column without a header; name the column on line " + lineOf(layout.header());
    }

    private List<String> select(Row row) {
        List<String> cells = new ArrayList<>(inUse.cardinality());
        for (int i = inUse.nextSetBit(0); i >= 0; i = inUse.nextSetBit(i + 1)) {
            cells.add(row.cells().get(i));
        }
        return cells;
    }

    private int lineOf(Row row) {
        return firstLine + row.offset();
    }
}
