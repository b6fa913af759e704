package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Shell;
import dev.stoker.os.Disk;
import dev.stoker.pool.Launch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Stand-ins for a batch system's commands, which note their arguments and answer as they are told. */
abstract class BatchFixture {
    static final String TAG = "stoker-0123456789-0";

    @TempDir
    Path folder;

    final Map<String, String> environment = new HashMap<>();

    @BeforeEach
    void putStandInsOnThePath() {
        environment.put("PATH", folder + ":/usr/bin:/bin");
    }

    void answer(String program, int code, String out, String err) {
        standIn(
                program,
                "printf %s " + Shell.quoteAscii(out) + "; printf %s " + Shell.quoteAscii(err) + " >&2; exit " + code);
    }

    void standIn(String program, String script) {
        try {
            Path file = Files.writeString(
                    folder.resolve(program),
                    "#!/bin/bash\n(IFS='^'; echo \"" + program + "^$*\") >>" + folder + "/calls\n" + script);
            assertThat(file.toFile().setExecutable(true)).isTrue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Each call's words, with a caret between them. */
    List<String> calls() {
        return read("calls").lines().toList();
    }

    String read(String file) {
        return Disk.text(folder.resolve(file)).orElse("");
    }

    BatchProvider open(BatchDialect dialect, String options) {
        return new BatchProvider(
                BatchOptions.of(dialect, options),
                environment,
                Launch.NONE,
                new BatchProvider.Owner(() -> folder, tag -> tag.startsWith("stoker-"), _ -> {}));
    }
}
