package dev.stoker.json;

import java.util.List;
import java.util.Random;

/** Spoils stored JSON in the ways that a crash, an editor or another program might. */
public final class Damage {
    private static final List<String> JUNK = List.of(
            "",
            "null",
            "0",
            "-1",
            "1e999",
            "2147483647",
            "9223372036854775807",
            "-9223372036854775808",
            "[]",
            "[null]",
            "[[1]]",
            "{}",
            "\"\"",
            "\"../..\"",
            "\"\\u001b[2J\"",
            "true",
            "\0");

    private Damage() {}

    public static String of(String json, Random random) {
        if (random.nextInt(10) == 0) {
            return json.substring(0, random.nextInt(json.length())) + "\0".repeat(random.nextInt(2));
        }
        String[] pieces = json.split("(?<=[:,\\[])|(?=[,}\\]])", -1);
        pieces[random.nextInt(pieces.length)] = JUNK.get(random.nextInt(JUNK.size()));
        return String.join("", pieces);
    }
}
