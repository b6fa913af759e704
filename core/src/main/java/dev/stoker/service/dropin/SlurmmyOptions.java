package dev.stoker.service.dropin;

import dev.stoker.input.PythonFormat;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.provider.SbatchOptions;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** slurmmy reads its sbatch options with Python's {@code shlex}, and its template with {@code str.format}. */
public final class SlurmmyOptions {
    private static final Pattern QUOTED_OR_ESCAPED =
            Pattern.compile("(?s)'[^']*+'|\"((?:[^\"\\\\]|\\\\.)*+)\"|\\\\(.)");

    private SlurmmyOptions() {}

    public static ProviderConfig of(String options, @Nullable String templateFile) {
        String plain =
                QUOTED_OR_ESCAPED.matcher(options).replaceAll(piece -> Matcher.quoteReplacement(requoted(piece)));
        SbatchOptions read = SbatchOptions.of(plain, templateFile);
        return new SbatchOptions(
                read.words(), PythonFormat.withPlainBraces(read.template(), Set.of("cmd", "time", "job_index")));
    }

    /** The same text with quotes alone, and no backslash that escapes. */
    private static String requoted(MatchResult piece) {
        if (piece.group().startsWith("'")) {
            return piece.group();
        }
        String text = piece.group(1) == null ? piece.group(2) : piece.group(1).replaceAll("\\\\([\"\\\\])", "$1");
        return "'" + text.replace("'", "'\"'\"'") + "'";
    }
}
