package dev.stoker.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LaunchTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "exit 2 | 2 | started",
                "[ -e once ] && exit; touch once; exit 9 | 0 | started started",
                "trap 'sleep 0.2; echo drained; exit 3' TERM; kill $PPID; while :; do sleep 0.05; done | 3 | started drained"
            })
    void theShellRestartsACrashedAgentButPassesTermOnAndWaits(String agent, int code, String output)
            throws IOException {
        Path program = Files.createDirectory(folder.resolve("bin")).resolve("stoker");
        Files.writeString(program, "#!/bin/bash\necho started\n" + agent);
        assertThat(program.toFile().setExecutable(true)).isTrue();
        Launch launch = new Launch(
                new Launch.Startup("cd " + folder, 0, 0), folder.toString(), List.of(), Launch.OnCrash.RESTART);

        Captured result = Captured.run(
                List.of("/bin/bash", "-c", launch.line(0)), Map.of("PATH", "/usr/bin:/bin"), 3 * Units.MINUTE);

        assertThat(result.text().strip().replace('\n', ' ')).isEqualTo(output);
        assertThat(result.code()).isEqualTo(code);
    }
}
