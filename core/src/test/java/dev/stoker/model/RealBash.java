package dev.stoker.model;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Asks bash what some text means. */
public final class RealBash {
    private static final String EACH_SCRIPT =
            "mapfile -d '' scripts; for script in \"${scripts[@]}\"; do eval \"$script\" 2>&1; printf '\\0'; done";

    private RealBash() {}

    public static List<String> outputs(List<String> scripts) {
        return outputs(scripts, "C.UTF-8");
    }

    /** What each script prints, errors included. All run in one process, in a scratch directory. */
    static List<String> outputs(List<String> scripts, String locale) {
        try {
            Path scratch = Files.createTempDirectory("stoker-bash");
            try {
                Path input = Files.write(scratch.resolve("scripts"), Text.encode(String.join("\0", scripts) + "\0"));
                ProcessBuilder bash = new ProcessBuilder("bash", "-c", EACH_SCRIPT)
                        .directory(scratch.toFile())
                        .redirectInput(input.toFile())
                        .redirectErrorStream(true);
                bash.environment().keySet().retainAll(List.of("PATH"));
                bash.environment().put("LC_ALL", locale);
                try (InputStream out = bash.start().getInputStream()) {
                    return Text.splitAtNul(out.readAllBytes());
                }
            } finally {
                delete(scratch);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void delete(Path scratch) throws IOException {
        try (var files = Files.list(scratch)) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
        }
        Files.delete(scratch);
    }
}
