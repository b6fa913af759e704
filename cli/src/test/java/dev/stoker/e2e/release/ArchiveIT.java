package dev.stoker.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The archive that {@code ./package} makes. */
class ArchiveIT {

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void itRunsUnpackedWithoutJavaOrRoot() {
        box.environment.put("DIST", Sandbox.PROJECT.resolve("dist").toString());

        Result run = box.shell("""
            set -e
            stat -c %s "$DIST"/stoker-*-linux-*.tar.gz
            mkdir 'my tools' && tar -xzf "$DIST"/stoker-*-linux-*.tar.gz -C 'my tools'
            mkdir -m 777 own && cd own
            as=(); ((EUID)) || as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
            "${as[@]}" env -u STOKER_HOME HOME="$PWD" STOKER_BOARD="$PWD/board" PATH=/nowhere \\
              '../my tools/stoker/bin/stoker' run -c 'echo $EUID'
            """).succeeds();

        assertThat(Long.parseLong(run.lines().getFirst())).isLessThan(50_000_000);
        assertThat(Integer.parseInt(run.lines().getLast())).isPositive();
        assertThat(box.work.resolve("own/.local/state/stoker")).isNotEmptyDirectory();
    }
}
