package dev.stoker.container;

import dev.stoker.model.UsageException;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A file or folder of this machine that a container sees at {@code inside}. */
record Mount(String source, String inside, boolean readOnly) {
    private static final Pattern TYPED = Pattern.compile("(?s)(.+?)(?::(/[^:]*))?(?::(ro|rw))?");

    static Mount of(String path) {
        return new Mount(path, path, false);
    }

    /** Reads a value of {@code --mount}. */
    static Mount parse(String text, Map<String, String> environment) {
        Matcher parts = TYPED.matcher(text);
        if (!parts.matches()) {
            throw new UsageException("--mount needs a path");
        }
        String source = Image.absolute(parts.group(1), environment);
        return new Mount(source, Objects.requireNonNullElse(parts.group(2), source), "ro".equals(parts.group(3)));
    }

    /** As {@link #parse} reads it. */
    String typed() {
        return source + (inside.equals(source) ? "" : ":" + inside) + (readOnly ? ":ro" : "");
    }

    /** All the runtimes read this as a line of CSV. */
    String option() {
        return "--mount=type=bind," + field("source=" + source) + "," + field("destination=" + inside)
                + (readOnly ? ",ro" : "");
    }

    static String field(String text) {
        return text.matches("[^,\"\r\n]*") ? text : '"' + text.replace("\"", "\"\"") + '"';
    }
}
