package dev.stoker.input;

import java.util.List;
import java.util.regex.Pattern;

/** Points out a spreadsheet's row of totals. It stays a row, since a value may well be called "total". */
final class TotalRows {
    private static final int LONGEST_LABEL = 40;
    private static final Pattern TOTAL =
            Pattern.compile("((?i)(grand |sub-?)?total[se]?|gesamt(summe|ergebnis)?|summe|合计|总计|合計):?|\\S+ Total");

    /** These are also the names of reductions, so they count only under a number or beside an empty cell. */
    private static final Pattern AGGREGATE = Pattern.compile("(?i)(sum|average|avg|mean):?");

    private List<String> above = List.of();

    void note(List<String> row, int line, Notes notes) {
        int first = 0;
        while (first < row.size() && row.get(first).isEmpty()) {
            first++;
        }
        if (first < row.size() && !above.isEmpty() && isLabel(row, first)) {
            notes.once(
                    "total",
                    "line " + line + " starts with " + Notes.excerpt(row.get(first))
                            + " and becomes a task like any other row; delete it if it sums up the table");
        }
        above = row;
    }

    private boolean isLabel(List<String> row, int column) {
        String cell = row.get(column);
        if (cell.length() > LONGEST_LABEL || !Character.isLetter(cell.charAt(0))) {
            return false;
        }
        return TOTAL.matcher(cell).matches()
                || (AGGREGATE.matcher(cell).matches()
                        && (DecimalCommas.isNumber(above.get(column)) || (row.contains("") && !above.contains(""))));
    }
}
