package dev.stoker.model;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One parameter of a grid. Its values are listed, or computed from their position. */
public record Axis(String name, List<Segment> segments) {
    private static final Pattern RANGE = Pattern.compile("(-?\\d{1,18})\\.\\.(-?\\d{1,18})(?:\\.\\.(\\d{1,18}))?");
    private static final Pattern BROKEN_RANGE = Pattern.compile("-?\\d[\\d.eE+-]*?\\.\\.[^/]*|\\.\\.-?\\d[\\d.eE+-]*");

    /** A run of values. */
    public sealed interface Segment {
        long size();

        String value(long position);
    }

    public record Literal(String text) implements Segment {
        @Override
        public long size() {
            return 1;
        }

        @Override
        public String value(long position) {
            return text;
        }
    }

    /** Whole numbers, padded with zeros to {@code width} digits. */
    public record Range(long first, long step, long size, int width) implements Segment {
        private static final int MOST_DIGITS = 19;

        public Range {
            if (width < 0 || width > MOST_DIGITS) {
                throw new UsageException("a range is padded to " + width + " digits");
            }
        }

        @Override
        public String value(long position) {
            String number = Long.toString(first + position * step);
            return "0".repeat(Math.max(0, width - number.length())) + number;
        }
    }

    /** Reads the value of {@code -p}. */
    public static Axis parse(String declaration) {
        int equals = declaration.indexOf('=');
        try {
            if (equals < 0) {
                throw new UsageException("write NAME=A,B,C or NAME=1..5");
            }
            return listed(checkName(declaration.substring(0, equals).strip()), declaration.substring(equals + 1));
        } catch (UsageException e) {
            throw new UsageException("-p '" + declaration + "' is malformed: " + e.getMessage(), e);
        }
    }

    /** Reads values and ranges with commas between them. */
    static Axis listed(String name, String list) {
        return new Axis(name, split(list).stream().map(Axis::segment).toList());
    }

    static String checkName(String name) {
        if (!Placeholders.isName(name)) {
            throw new UsageException("a name starts with a letter and goes on with letters, digits, _, - or .");
        }
        return name;
    }

    /** The two parameters that {@code --chunks} declares. */
    public static List<Axis> chunks(int count) {
        return List.of(
                new Axis("chunk", List.of(new Range(0, 1, count, 0))),
                new Axis("chunks", List.of(new Literal(Integer.toString(count)))));
    }

    public long size() {
        long size = 0;
        for (Segment segment : segments) {
            size = Math.addExact(size, segment.size());
        }
        return size;
    }

    public String value(long position) {
        long rest = position;
        for (Segment segment : segments) {
            if (rest < segment.size()) {
                return segment.value(rest);
            }
            rest -= segment.size();
        }
        throw new IndexOutOfBoundsException(position);
    }

    /** Splits at the commas that stand outside brackets and quotes. */
    private static List<String> split(String list) {
        List<String> values = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (int i = 0; i < list.length(); i++) {
            char c = list.charAt(i);
            boolean apostrophe = c == '\'' && i > 0 && Character.isLetterOrDigit(list.charAt(i - 1));
            if (c == '"' || (c == '\'' && !apostrophe)) {
                i = list.indexOf(c, i + 1);
                if (i < 0) {
                    throw new UsageException("a quote is not closed");
                }
            } else if ("([{".indexOf(c) >= 0) {
                depth++;
            } else if (")]}".indexOf(c) >= 0) {
                depth = Math.max(0, depth - 1);
            } else if (c == ',' && depth == 0) {
                values.add(list.substring(start, i).strip());
                start = i + 1;
            }
        }
        if (depth > 0) {
            throw new UsageException("a bracket is not closed; put the value in quotes if that is meant");
        }
        values.add(list.substring(start).strip());
        return values;
    }

    private static Segment segment(String value) {
        if (value.isEmpty()) {
            throw new UsageException("a value is missing; write '\"\"' for an empty one");
        }
        char first = value.charAt(0);
        if ((first == '"' || first == '\'') && value.indexOf(first, 1) == value.length() - 1) {
            return new Literal(value.substring(1, value.length() - 1));
        }
        Matcher range = RANGE.matcher(value);
        if (!range.matches()) {
            if (BROKEN_RANGE.matcher(value).matches()) {
                throw new UsageException("a range takes whole numbers, like 1..5 or 0..100..10");
            }
            return new Literal(value);
        }
        long from = Long.parseLong(range.group(1));
        long to = Long.parseLong(range.group(2));
        long step = range.group(3) == null ? 1 : Long.parseLong(range.group(3));
        if (step == 0 || to < from) {
            throw new UsageException(step == 0 ? "a range's step is at least 1" : "the range ends before it starts");
        }
        int width = range.group(1).startsWith("0") ? range.group(1).length() : 0;
        return new Range(from, step, (to - from) / step + 1, width);
    }
}
