package dev.stoker.input;

import dev.stoker.model.Limits;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** Splits lines into cells. The parser gets a line at a time, so a quote left open cannot swallow a whole file. */
final class CsvRecords {
    /** The cells of a record, and the number of lines before it. */
    record Row(int offset, List<String> cells) {
        int filled() {
            int filled = 0;
            for (String cell : cells) {
                filled += cell.isBlank() ? 0 : 1;
            }
            return filled;
        }

        boolean isComment() {
            return cells.getFirst().startsWith("#");
        }
    }

    /** A quote is not closed where it should be. */
    static final class BrokenQuoteException extends Exception {
        private static final long serialVersionUID = 1L;

        BrokenQuoteException(Throwable cause) {
            super(cause);
        }
    }

    /** As a delimiter: any run of spaces and tabs. */
    static final char SPACES = ' ';

    /** As a delimiter: a tab or at least two spaces, so that a cell may hold single ones. */
    static final char WIDE_SPACES = '\u2003';

    private static final Pattern GAP = gap("\\h+");
    private static final Pattern WIDE_GAP = gap("\\h{2,}|\\t");

    private final Supplier<@Nullable String> lines;
    private final char delimiter;
    private final Iterator<CSVRecord> records;
    private int linesTaken;
    private int recordChars;

    CsvRecords(Supplier<@Nullable String> lines, char delimiter) {
        this.lines = lines;
        this.delimiter = delimiter;
        CSVFormat format = CSVFormat.RFC4180
                .builder()
                .setDelimiter(isSpaces(delimiter) ? '\t' : delimiter)
                .setIgnoreSurroundingSpaces(true)
                .get();
        try {
            records = format.parse(new Feed()).iterator();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The rows that are not empty, up to any broken quote: a sample may end anywhere. */
    static List<Row> ofSample(List<String> sample, char delimiter) {
        Iterator<String> lines = sample.iterator();
        CsvRecords records = new CsvRecords(() -> lines.hasNext() ? lines.next() : null, delimiter);
        List<Row> rows = new ArrayList<>();
        try {
            for (Row row = records.next(); row != null; row = records.next()) {
                if (row.filled() > 0) {
                    rows.add(row);
                }
            }
            return rows;
        } catch (BrokenQuoteException _) {
            return rows;
        }
    }

    @Nullable
    Row next() throws BrokenQuoteException {
        int offset = linesTaken;
        recordChars = 0;
        try {
            return records.hasNext() ? new Row(offset, List.of(records.next().values())) : null;
        } catch (UncheckedIOException e) {
            throw new BrokenQuoteException(e);
        }
    }

    static boolean isSpaces(char delimiter) {
        return delimiter == SPACES || delimiter == WIDE_SPACES;
    }

    /** Matches a gap, or as group 1 what must stay together: a quoted cell, or a comment's sign and its first word. */
    private static Pattern gap(String spaces) {
        return Pattern.compile("(^#\\h+|(?<!\\H)(?:\"[^\"]*\")++)|" + spaces);
    }

    private String withTabs(String line) {
        return (delimiter == SPACES ? GAP : WIDE_GAP)
                .matcher(line.strip())
                .replaceAll(found -> found.group(1) == null ? "\t" : "$1");
    }

    private final class Feed extends Reader {
        private String line = "";
        private int position;

        @Override
        public int read(char[] buffer, int offset, int length) throws IOException {
            if (position == line.length()) {
                String next = lines.get();
                if (next == null) {
                    return -1;
                }
                if (recordChars + next.length() > Limits.COMMAND_BYTES) {
                    throw new IOException("the record is too long");
                }
                line = (isSpaces(delimiter) ? withTabs(next) : next) + "\n";
                position = 0;
                linesTaken++;
                recordChars += line.length();
            }
            int count = Math.min(length, line.length() - position);
            line.getChars(position, position + count, buffer, offset);
            position += count;
            return count;
        }

        @Override
        public void close() {}
    }
}
