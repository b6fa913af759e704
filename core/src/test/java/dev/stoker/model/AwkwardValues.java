package dev.stoker.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Values that bash would change if they were quoted wrongly, though never to any harm. */
final class AwkwardValues {
    private static final List<String> PIECES = List.of(
            "",
            "a",
            "2",
            " ",
            "a  b",
            "\t",
            "\n",
            "\r",
            "'",
            "\"",
            "\\",
            "\\n",
            "\\\n",
            "$",
            "$x",
            "${x}",
            "$(echo no)",
            "`echo no`",
            "`",
            "*",
            "?",
            "[a]",
            "~",
            "#",
            "!",
            "&",
            ";",
            "|",
            "(",
            ")",
            "{",
            "}",
            "{a,b}",
            "a,b",
            "1..3",
            "{v}",
            "x=1",
            "-n",
            "%s",
            "/",
            "é",
            "🔥",
            "\u001B",
            "\uDCFF",
            "\uDCC3");

    private AwkwardValues() {}

    /** Each piece alone, then seeded mixtures. */
    static List<String> all() {
        List<String> values = new ArrayList<>(PIECES);
        Random random = new Random(1);
        for (int i = 0; i < 25; i++) {
            values.add(String.join(
                    "", random.ints(5, 0, PIECES.size()).mapToObj(PIECES::get).toList()));
        }
        return values;
    }
}
