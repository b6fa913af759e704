package dev.stoker.input;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Points out cells that a task will hardly understand. They are passed as written all the same. */
final class OddCells {
    private static final Pattern SPREADSHEET_ERROR =
            Pattern.compile("#(DIV/0!|N/A|NAME\\?|NULL!|NUM!|REF!|VALUE!|SPILL!)");
    private static final Pattern WIDE_NUMBER =
            Pattern.compile("[\\uFF0B\\uFF0D\\uFF0E\\uFF10-\\uFF19]+|\\u2212[\\d.]+");

    private OddCells() {}

    /** Only the columns in {@code used} matter. */
    static void note(List<String> columns, List<String> cells, Set<String> used, int line, Notes notes) {
        for (int i = 0; i < columns.size(); i++) {
            String name = columns.get(i);
            String oddity = used.contains(name) ? oddity(cells.get(i)) : "";
            if (!oddity.isEmpty()) {
                notes.once("odd " + name, "{" + name + "} " + oddity + " on line " + line + ", and is passed so");
            }
        }
    }

    private static String oddity(String cell) {
        if (cell.isEmpty()) {
            return "is empty";
        }
        if (cell.charAt(0) == '#' && SPREADSHEET_ERROR.matcher(cell).matches()) {
            return "is the spreadsheet error " + cell;
        }
        return cell.charAt(0) > 0x7F && WIDE_NUMBER.matcher(cell).matches()
                ? "is " + Notes.excerpt(cell) + ", a number that is not in ASCII,"
                : "";
    }
}
