package dev.stoker.process;

import dev.stoker.model.Text;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/** The end of a log as a terminal would have left it. Only the end is read, whatever the size of the log. */
public final class LogTail {
    private static final int BLOCK = 1 << 14;
    private static final int MOST_BLANKS = 1000;
    private static final Pattern ESCAPES =
            Pattern.compile("\\e(?:\\[[0-?]*[ -/]*[@-~]|\\][^\\a\\e\\n]*(?:\\a|\\e\\\\)?|[ -/]*[0-~])");

    private LogTail() {}

    /** For a file that may be in a shared directory. */
    public static List<String> lines(String path, int count) {
        return lines(new LogFile(path, "").refusingLink(), count);
    }

    /** Up to {@code count} lines, without blank ones at the end. A line too long to matter is cut to its end. */
    public static List<String> lines(LogFile log, int count) {
        try (LogFile.Reader file = log.open()) {
            Deque<String> lines = new ArrayDeque<>();
            long end = file.size();
            long floor = Math.max(0, end - Math.max(64L, count) * 64 * BLOCK);
            int blanks = 0;
            while (end > floor && lines.size() < count && blanks < MOST_BLANKS) {
                // A progress bar is one endless line, whose start matters only if the line before is wanted too.
                long start = lineStart(file, lines.size() == count - 1 ? Math.max(floor, end - BLOCK) : floor, end);

                String line = lastState(Text.decode(file.read(Math.max(start, end - BLOCK), end)));
                if (!line.isEmpty() || !lines.isEmpty()) {
                    lines.addFirst(line);
                } else {
                    blanks++;
                }
                end = start - 1;
            }
            return List.copyOf(lines);
        } catch (IOException e) {
            return List.of();
        }
    }

    public static String lastLine(LogFile log) {
        List<String> lines = lines(log, 1);
        return lines.isEmpty() ? "" : lines.getFirst().strip();
    }

    /** The lines in the last {@code bytes}, as they were written. The first may be cut. */
    public static List<String> rawLines(LogFile log, int bytes) {
        try (LogFile.Reader file = log.open()) {
            long end = file.size();
            return List.of(Text.decode(file.read(Math.max(0, end - bytes), end))
                    .stripTrailing()
                    .split("\n", -1));
        } catch (IOException e) {
            return List.of();
        }
    }

    /** Without colours and cursor movements. */
    public static String withoutEscapes(String text) {
        return ESCAPES.matcher(text).replaceAll("");
    }

    /** What remains of a line that a progress bar has drawn again and again. */
    public static String lastState(String line) {
        String[] states = withoutEscapes(line).split("\r", -1);
        for (int i = states.length - 1; i >= 0; i--) {
            if (!states[i].isBlank()) {
                return Text.printable(withoutBackspaces(states[i])).stripTrailing();
            }
        }
        return "";
    }

    private static String withoutBackspaces(String text) {
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) != '\b') {
                out.append(text.charAt(i));
            } else if (!out.isEmpty()) {
                out.setLength(out.offsetByCodePoints(out.length(), -1));
            }
        }
        return out.toString();
    }

    private static long lineStart(LogFile.Reader file, long floor, long end) throws IOException {
        long blockEnd = end;
        int size = 512;
        while (blockEnd > floor) {
            long blockStart = Math.max(floor, blockEnd - size);
            byte[] block = file.read(blockStart, blockEnd);
            for (int i = block.length - 1; i >= 0; i--) {
                if (block[i] == '\n') {
                    return blockStart + i + 1;
                }
            }
            blockEnd = blockStart;
            size = BLOCK;
        }
        return floor;
    }
}
