package dev.stoker.mps;

import dev.stoker.model.Text;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What a daemon's supervisor last wrote. Times are by the wall clock. */
sealed interface Report {
    Pattern LINE = Pattern.compile("(READY|FAILED) (\\d{1,18}) (.*)");
    Pattern PID = Pattern.compile("\\d{1,18}");

    /** {@code round} changes with each look at the daemon. */
    record Ready(long at, long round, Set<Long> clients) implements Report {}

    record Failed(long at, String reason) implements Report {}

    /** The daemon is not there, or is starting, recovering or leaving. */
    record Waiting() implements Report {}

    static Report parse(String text, long at) {
        Matcher line = LINE.matcher(text);
        if (!line.lookingAt()) {
            return new Waiting();
        }
        if (line.group(1).equals("FAILED")) {
            return new Failed(at, Text.printable(line.group(3).strip().replace(" ()", "")));
        }
        Set<Long> clients = PID.matcher(line.group(3))
                .results()
                .map(pid -> Long.valueOf(pid.group()))
                .collect(Collectors.toSet());
        return new Ready(at, Long.parseLong(line.group(2)), clients);
    }
}
