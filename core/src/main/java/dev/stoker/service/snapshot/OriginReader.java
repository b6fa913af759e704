package dev.stoker.service.snapshot;

import dev.stoker.code.Git;
import dev.stoker.model.Command;
import dev.stoker.model.Origin;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Works out where a job is submitted and which code it finds there. */
public final class OriginReader {
    /** The look-behind keeps the search linear in a long word. */
    private static final Pattern SCRIPT = Pattern.compile(
            "(?<![^\\s'\"=;|&<>()])[^\\s'\"=;|&<>()]+\\.(py|sh|bash|R|jl|lua|pl|ipynb|yaml|yml|toml)\\b");

    private static final int MOST_SCRIPTS = 8;

    private OriginReader() {}

    /** The digest covers the commit, the edits to tracked files, and the program and scripts that the command names. */
    public static Origin of(String directory, int umask, Optional<Command> command, Map<String, String> environment) {
        Path place = OsPaths.of(directory);
        MessageDigest digest = Text.sha256();
        Git.Version version =
                Git.around(place, environment).flatMap(Git::version).orElse(new Git.Version("", new byte[0]));
        digest.update(version.patch());
        String line = command.map(Command::shellLine).orElse("");
        String program = line.split(" ", 2)[0];
        if (program.startsWith("./") && !SCRIPT.matcher(program).matches()) {
            // A compiled program may be too large to read on every submission.
            Disk.attributes(OsPaths.resolve(place, program))
                    .ifPresent(file -> digest.update(Text.encode(file.size() + " " + file.lastModifiedTime())));
        }
        SCRIPT.matcher(line).results().limit(MOST_SCRIPTS).forEach(script -> {
            Path file = OsPaths.resolve(place, script.group());
            if (Files.isRegularFile(file)) {
                Disk.text(file).ifPresent(text -> digest.update(Text.encode(text)));
            }
        });
        return new Origin(
                directory,
                directory,
                umask,
                version.commit(),
                !version.edits().isEmpty(),
                Text.digest(digest.digest(Text.encode(version.commit()))),
                version.edits());
    }
}
