package dev.stoker.service.results;

import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.process.LogFile;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** A value that tasks print: the first group of the last match in a log, or the whole match without a group. */
public record Metric(String name, Pattern pattern) {
    private static final int BLOCK = 1 << 18;
    private static final Pattern COLOURS = Pattern.compile("\\e\\[[0-9;]*m");

    /** Reads the value of {@code --metric}. */
    public static Metric parse(String declaration) {
        int equals = declaration.indexOf('=');
        if (equals <= 0 || equals == declaration.length() - 1) {
            throw new UsageException(
                    "--metric '" + declaration + "' is malformed; write NAME=REGEX, like 'acc=val_acc: ([0-9.]+)'");
        }
        try {
            return new Metric(declaration.substring(0, equals), Pattern.compile(declaration.substring(equals + 1)));
        } catch (PatternSyntaxException e) {
            throw new UsageException("--metric '" + declaration + "' has a bad expression: " + e.getDescription(), e);
        }
    }

    /** Reads from the end of the log, a block of whole lines at a time. */
    @Nullable
    String find(LogFile log) {
        try (LogFile.Reader file = log.open()) {
            long end = file.size();
            while (end > 0) {
                long start = Math.max(0, end - BLOCK);
                byte[] block = file.read(start, end);
                int partial = start == 0 ? 0 : firstLineEnd(block);
                String found = findIn(Text.decode(block, partial, block.length - partial));
                if (found != null) {
                    return found;
                }
                end = start + partial;
            }
            return null;
        } catch (IOException e) {
            return null;
        } catch (StackOverflowError e) {
            throw new UsageException(
                    "--metric " + name + " nests too deeply on a long line of " + log.path()
                            + "; write [ab]* for (a|b)*",
                    e);
        }
    }

    private @Nullable String findIn(String text) {
        for (String line : COLOURS.matcher(text).replaceAll("").lines().toList().reversed()) {
            String last = null;
            Matcher match = pattern.matcher(line);
            while (match.find()) {
                last = match.group(match.groupCount() > 0 ? 1 : 0);
            }
            if (last != null) {
                return last;
            }
        }
        return null;
    }

    /** 0 if no line ends in the first half, so that reading always moves on. */
    private static int firstLineEnd(byte[] block) {
        for (int i = 0; i < block.length / 2; i++) {
            if (block[i] == '\n' || block[i] == '\r') {
                return i;
            }
        }
        return 0;
    }
}
