package dev.stoker.source.postgres;

import dev.stoker.input.SavedText;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The files in which psql's users keep passwords and named connections. */
final class UserFiles {
    private static final int OPEN_TO_OTHERS = 0x3F;
    private static final String FIELD = "((?:[^:\\\\]|\\\\.)*+)";
    private static final Pattern ENTRY = Pattern.compile(String.join(":", Collections.nCopies(5, FIELD)));

    private UserFiles() {}

    /** The first password whose line matches host, port, database and user. A file that others can read is ignored. */
    static Optional<String> password(Path file, List<String> wanted) {
        if (isExposed(file)) {
            return Optional.empty();
        }
        for (String line : lines(file)) {
            Matcher entry = ENTRY.matcher(line);
            if (!line.startsWith("#")
                    && entry.lookingAt()
                    && IntStream.range(0, wanted.size())
                            .allMatch(i -> entry.group(i + 1).equals("*")
                                    || unescape(entry.group(i + 1)).equals(wanted.get(i)))) {
                return Optional.of(unescape(entry.group(5)));
            }
        }
        return Optional.empty();
    }

    static boolean isExposed(Path file) {
        try {
            return ((Integer) Files.getAttribute(file, "unix:mode") & OPEN_TO_OTHERS) != 0;
        } catch (IOException e) {
            return false;
        }
    }

    static Map<String, String> service(String name, Map<String, String> environment, String home) {
        String own = environment.getOrDefault("PGSERVICEFILE", home + "/.pg_service.conf");
        for (String file :
                List.of(own, environment.getOrDefault("PGSYSCONFDIR", "/etc/postgresql-common") + "/pg_service.conf")) {
            List<String> lines =
                    lines(OsPaths.of(file)).stream().map(String::strip).toList();
            int heading = lines.indexOf("[" + name + "]");
            if (heading >= 0) {
                return lines.stream()
                        .skip(heading + 1L)
                        .takeWhile(line -> !line.startsWith("["))
                        .filter(line -> !line.startsWith("#") && line.contains("="))
                        .map(line -> line.split("=", 2))
                        .collect(Collectors.toMap(
                                sides -> sides[0].strip(), sides -> sides[1].strip(), (first, _) -> first));
            }
        }
        throw new UsageException("there is no PostgreSQL service " + Shell.quote(name) + " in " + own);
    }

    private static List<String> lines(Path file) {
        try {
            return Files.isRegularFile(file)
                    ? SavedText.decode(Files.readAllBytes(file)).lines().toList()
                    : List.of();
        } catch (IOException e) {
            return List.of();
        }
    }

    private static String unescape(String field) {
        return field.replaceAll("\\\\(.)", "$1");
    }
}
