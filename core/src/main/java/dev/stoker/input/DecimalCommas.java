package dev.stoker.input;

import dev.stoker.model.UsageException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Reads {@code 0,001} as {@code 0.001}. Semicolons between cells are a sign of decimal commas. Elsewhere {@code 0,1} may
 * as well be a list, so a column must hold a number that can be nothing else.
 */
final class DecimalCommas {
    private static final Pattern NUMBER = Pattern.compile("[+-]?[.,]?\\d[\\d.,]*([eE][+-]?\\d+)?");
    private static final Pattern DECIMAL =
            Pattern.compile("[+-]?(\\d+|[1-9]\\d{0,2}([.\\h]\\d{3}){1,6}),\\d+([eE][+-]?\\d+)?");
    private static final Pattern NO_LIST = Pattern.compile("[+-]?(0,\\d{2,}|\\d+,0\\d+|\\d+,\\d+[eE][+-]?\\d+)");
    private static final Pattern MAYBE_THOUSANDS = Pattern.compile("[+-]?[1-9]\\d{0,2}[.,]\\d{3}");
    private static final Pattern LIST = Pattern.compile("[+-]?[\\d.]+,[\\d.]+,[\\d.,]+");
    private static final Pattern GROUPED = Pattern.compile("[+-]?[1-9]\\d{0,2}((\\h\\d{3}){1,6}|(\\.\\d{3}){2,6})");
    private static final Pattern GROUPING = Pattern.compile("[.\\h]");

    private final List<String> columns;
    private final TableLines lines;
    private final Notes notes;
    private final BitSet converted = new BitSet();
    private boolean proven;

    DecimalCommas(List<String> columns, List<List<String>> sample, boolean semicolons, TableLines lines, Notes notes) {
        this.columns = columns;
        this.lines = lines;
        this.notes = notes;
        for (int i = 0; i < columns.size(); i++) {
            int column = i;
            List<String> cells = sample.stream()
                    .map(row -> row.get(column))
                    .filter(cell -> cell.indexOf(',') >= 0)
                    .toList();
            if (cells.stream().noneMatch(LIST.asMatchPredicate())
                    && (semicolons || cells.stream().anyMatch(DecimalCommas::isSurelyDecimal))) {
                converted.set(column);
                proven |= cells.stream().anyMatch(cell -> matches(DECIMAL, cell) && !matches(MAYBE_THOUSANDS, cell));
            }
        }
    }

    static boolean isNumber(String cell) {
        return matches(NUMBER, cell);
    }

    List<String> read(List<String> cells, int line) {
        List<String> values = new ArrayList<>(cells.size());
        for (int column = 0; column < cells.size(); column++) {
            values.add(read(cells.get(column), column, line));
        }
        return values;
    }

    private String read(String cell, int column, int line) {
        boolean hasComma = cell.indexOf(',') >= 0;
        String name = columns.get(column);
        if (converted.get(column)) {
            // Among decimal commas a point is in doubt; without them, a comma is.
            if (hasComma != proven && matches(MAYBE_THOUSANDS, cell)) {
                throw ambiguous(cell, name, line);
            }
            if (hasComma && matches(DECIMAL, cell)) {
                String value = GROUPING.matcher(cell).replaceAll("").replace(',', '.');
                proven = true;
                notes.once("decimal " + name, "{" + name + "} has decimal commas: " + cell + " was read as " + value);
                return value;
            }
        }
        if (hasComma ? isNumber(cell) : converted.get(column) && matches(GROUPED, cell)) {
            notes.once(
                    "comma " + name,
                    "{" + name + "} has " + Notes.excerpt(cell) + " on line " + line
                            + ", which is passed as written; if it is one number, write it like 1234.5");
        }
        return cell;
    }

    private UsageException ambiguous(String cell, String name, int line) {
        String whole = cell.replace(",", "").replace(".", "");
        String fraction = cell.replace(',', '.') + "0";
        return lines.fault(
                line, cell + " in {" + name + "} may be thousands or a fraction; write " + whole + " or " + fraction);
    }

    private static boolean isSurelyDecimal(String cell) {
        return matches(NO_LIST, cell) && !matches(MAYBE_THOUSANDS, cell);
    }

    private static boolean matches(Pattern pattern, String cell) {
        return pattern.matcher(cell).matches();
    }
}
