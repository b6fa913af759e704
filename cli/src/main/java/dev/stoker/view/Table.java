package dev.stoker.view;

import java.util.ArrayList;
import java.util.List;

/** Aligned columns, written a page at a time so that a million rows need no memory. */
final class Table {
    private static final int PAGE = 2000;
    private static final String GAP = "  ";

    private final Sink<String> sink;
    private final int columns;
    private final int[] widths;
    private final List<List<String>> rows = new ArrayList<>();
    private boolean open = true;

    /** Lines are cut at {@code columns}. Cells must be safe to show. */
    Table(Style style, int columns, Sink<String> sink, List<String> headings) {
        this(headings.size(), columns, sink);
        rows.add(headings.stream().map(style::bold).toList());
    }

    /** A table of up to {@code cells} columns without headings. */
    Table(int cells, int columns, Sink<String> sink) {
        this.sink = sink;
        this.columns = columns;
        widths = new int[cells];
    }

    /** Says whether more rows are wanted. A row of one cell is a remark that spans the table. */
    boolean add(List<String> cells) {
        rows.add(cells);
        if (rows.size() >= PAGE) {
            finish();
        }
        return open;
    }

    void finish() {
        for (List<String> row : rows) {
            for (int i = 0; i < row.size() && row.size() > 1; i++) {
                widths[i] = Math.max(widths[i], Style.width(row.get(i)));
            }
        }
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < row.size(); i++) {
                line.append(i == row.size() - 1 ? row.get(i) : Style.pad(row.get(i), widths[i]) + GAP);
            }
            open = open && sink.add(Style.fit(line.toString().stripTrailing(), columns));
        }
        rows.clear();
    }
}
