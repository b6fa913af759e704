package dev.stoker.input;

import dev.stoker.input.CsvRecords.Row;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What separates a table's cells and where its header is, judged from its first lines.
 *
 * @param matches how many of the command's names the header holds
 * @param body the rows under the header, as far as the sample goes
 * @param titled whether there is text above the header
 */
record CsvLayout(char delimiter, Row header, int matches, List<Row> body, boolean titled) {
    /** In order of preference. */
    private static final String DELIMITERS = ",;\t|";

    private static final int MOST_TITLE_ROWS = 30;
    private static final Comparator<CsvLayout> LIKELIHOOD = Comparator.comparingInt(CsvLayout::matches)
            .thenComparing(layout -> layout.header.filled() > 1)
            .thenComparing(layout -> layout.header.cells().size() > 1)
            .thenComparingLong(CsvLayout::fittingRows)
            .thenComparingInt(layout -> layout.header.filled());

    /** Null if no delimiter gives a row. Spaces are tried last, as they also stand inside names and values. */
    static @Nullable CsvLayout detect(List<String> sample, ColumnNames names) {
        CsvLayout delimited = detect(sample, DELIMITERS, names);
        CsvLayout spaced = detect(sample, "" + CsvRecords.WIDE_SPACES + CsvRecords.SPACES, names);
        return spaced != null && spaced.header.filled() > 1 && (delimited == null || spaced.beats(delimited))
                ? spaced
                : delimited;
    }

    /** Null if none of these delimiters gives a row. */
    static @Nullable CsvLayout detect(List<String> sample, String delimiters, ColumnNames names) {
        CsvLayout best = null;
        for (int i = 0; i < delimiters.length(); i++) {
            List<Row> rows = CsvRecords.ofSample(sample, delimiters.charAt(i));
            if (!rows.isEmpty()) {
                int at = findHeader(rows, names);
                Row header = rows.get(at);
                CsvLayout layout = new CsvLayout(
                        delimiters.charAt(i),
                        header,
                        names.matches(header.cells()),
                        rows.subList(at + 1, rows.size()),
                        at > 0);
                best = best == null || LIKELIHOOD.compare(layout, best) > 0 ? layout : best;
            }
        }
        return best;
    }

    /** The row with the most of the command's names; without any, the first that is neither a comment nor a title. */
    private static int findHeader(List<Row> rows, ColumnNames names) {
        int candidates = Math.min(rows.size(), MOST_TITLE_ROWS + 1);
        int best = -1;
        int most = 0;
        for (int i = 0; i < candidates; i++) {
            int matches = names.matches(rows.get(i).cells());
            boolean winsTie = best >= 0
                    && matches == most
                    && (rows.get(best).isComment()
                            || rows.get(best).filled() < rows.get(i).filled());
            if ((matches > most || winsTie) && canFollowTitles(rows, i)) {
                best = i;
                most = matches;
            }
        }
        if (best >= 0) {
            return best;
        }
        for (int i = 0; i < candidates; i++) {
            Row row = rows.get(i);
            if (!row.isComment() && row.filled() > 1) {
                return row.cells().stream().noneMatch(DecimalCommas::isNumber) ? i : 0;
            }
        }
        int comments = (int) rows.stream().takeWhile(Row::isComment).count();
        return comments < rows.size() ? comments : 0;
    }

    /** A row right under one as wide is a value, even if it reads like a name. */
    private static boolean canFollowTitles(List<Row> rows, int index) {
        if (index == 0) {
            return true;
        }
        Row row = rows.get(index);
        Row above = rows.get(index - 1);
        return above.isComment() || above.offset() + 1 < row.offset() || above.filled() < row.filled();
    }

    boolean hasSemicolons() {
        return delimiter == ';' && header.cells().size() > 1;
    }

    private boolean beats(CsvLayout delimited) {
        boolean oneColumn = delimited.header.filled() == 1;
        if (matches != delimited.matches) {
            return matches > delimited.matches && (oneColumn || fittingRows() > 0);
        }
        // A stream's commands have not named their columns yet.
        return matches == 0
                && oneColumn
                && fittingRows() == body.size()
                && body.stream().anyMatch(row -> row.cells().stream().anyMatch(DecimalCommas::isNumber));
    }

    private long fittingRows() {
        return body.stream()
                .filter(row -> row.cells().size() == header.cells().size())
                .count();
    }
}
