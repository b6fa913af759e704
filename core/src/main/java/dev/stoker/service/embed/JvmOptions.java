package dev.stoker.service.embed;

import dev.stoker.os.ClassPath;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The options of a JVM that runs a function for this one. */
final class JvmOptions {
    /** What changes the meaning of code. Agents, ports and log files are for one JVM alone. */
    private static final Pattern INHERITED = Pattern.compile(
            "(?s)--(add-(opens|exports|reads|modules)|patch-module|enable-(preview|native-access))(=.*)?"
                    + "|-(ea|da)(:.*)?|-X(mx|ss).*"
                    + "|-D(?!jdk\\.module\\.|java\\.class\\.path=|sun\\.java\\.|com\\.sun\\.management\\.|stoker\\.environment).*");

    private static final List<String> OWN = ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .filter(INHERITED.asMatchPredicate())
            // It makes the start half as long again, and without it Java 25 only warns.
            .filter(option -> !option.equals("--enable-native-access=ALL-UNNAMED")
                    || Runtime.version().feature() > 25)
            .toList();

    private JvmOptions() {}

    /** The content of a file for {@code java @FILE}. Unlike a command, it has no limit on its size and only its owner can read it. */
    static String file(Collection<String> classPath, List<String> extra) {
        List<String> options = new ArrayList<>(OWN);
        Map<String, String> modules = ClassPath.modules();
        if (!modules.isEmpty()) {
            options.add("--module-path=" + String.join(":", modules.values()));
            options.add("--add-modules=" + String.join(",", modules.keySet()));
        }
        options.addAll(List.of("-XX:-UsePerfData", "-cp", String.join(":", classPath)));
        options.addAll(extra);
        return options.stream().map(JvmOptions::quote).collect(Collectors.joining("\n", "", "\n"));
    }

    private static String quote(String option) {
        return '"'
                + option.replace("\\", "\\\\")
                        .replace("\"", "\\\"")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                + '"';
    }
}
