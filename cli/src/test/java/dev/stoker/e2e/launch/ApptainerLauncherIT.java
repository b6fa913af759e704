package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The real Apptainer, as an ordinary user. The image borrows this machine's {@code /usr}, and so its Python. */
class ApptainerLauncherIT extends LauncherContract {
    @BeforeEach
    void buildImage() {
        Path apptainer =
                OsPaths.program("apptainer", System.getenv(), Path.of("/")).orElse(null);
        assumeTrue(apptainer != null, "Apptainer is not installed");
        // Apptainer needs a user who is in /etc/passwd.
        box.write(
                "../bin/stoker",
                "#!/bin/bash\n"
                        + (Self.uid() == 0
                                ? "chown -hR nobody \"$HOME\" 2>/dev/null\nexec setpriv --reuid nobody --regid nogroup --clear-groups "
                                : "exec ")
                        + Shell.quote(Sandbox.PACKAGE + "/bin/stoker") + " \"$@\"\n");
        box.environment.merge("PATH", box.root + "/bin:" + apptainer.getParent(), (path, first) -> first + ":" + path);
        box.environment.put("APPTAINERENV_PREPEND_PATH", box.root + "/venv/bin");
        box.environment.put("PROJECT", Sandbox.PROJECT.toString());
        box.shell("chmod +x ~/bin/stoker && \"$PROJECT\"/testing/sandbox-image ~/image bash sleep")
                .succeeds();
    }

    @Override
    String flags() {
        return "--image " + box.root + "/image --mount /usr:ro";
    }

    @Override
    int importsFor(int tasks) {
        return tasks;
    }

    /** Apptainer's own process leads the group, and passes on descriptors of its own. */
    @Override
    void assertStandsAlone(Json seen) {
        assertThat(seen.strings("open")).contains("27", "28");
    }

    @Test
    void aTaskSeesItsImageItsSnapshotAndItsMountsAndNothingElse() {
        box.write("a,b/data/input", "ignored by git\n");
        box.write("a,b/.gitignore", "data\n");
        box.write("a,b/code/task.sh", """
        read -r linked <../data/input
        echo "$linked $CUDA_VISIBLE_DEVICES $STOKER_PORT ${CONDA_PREFIX-}$(command -v git)$(echo ~/private*)"
        : >/data/new || : >made
        echo '{"loss": 0.5}' >>"$STOKER_METRICS"
        """);
        box.write("../private", "");
        box.write("../image/.singularity.d/env/99-base.sh", "export CUDA_VISIBLE_DEVICES=7\n");
        box.shell("""
        mkdir ~/image/data ~/shelf; cp ~/image/usr/bin/bash ~/image/usr/bin/only-here
        cd a,b/code; git init -q ..
        CONDA_PREFIX=/opt/host stoker run --snapshot --fast --gpus 1 --image ../../../image --mount ~/shelf:/data:ro \
          --runtime-option=--contain -- only-here task.sh
        """).succeeds();

        assertThat(box.stoker("logs", "1.0").out())
                .containsPattern("ignored by git 1 \\d+ /\\S*/private\\*\n")
                .contains("Read-only file system");
        assertThat(box.stoker("results", "1", "--json").out()).containsPattern("\"loss\": ?0.5");
        assertThat(box.shell("stat -c %U $(find ~/home -name made)").lines())
                .containsExactly(Self.uid() == 0 ? "nobody" : System.getProperty("user.name"));
    }

    /** Apptainer mounts an image file with FUSE, and {@code /dev/fuse} may be closed to ordinary users. */
    @Test
    void aTaskThatIsStoppedCanStillReadItsImageFile() {
        assumeTrue(Files.isWritable(Path.of("/dev/fuse")), "FUSE is not available");
        box.write("task.sh", """
        trap 'sleep 0.5; read -r text </late; echo "saved $text"; exit' TERM
        echo "ready, with the mask [${CUDA_VISIBLE_DEVICES-unset}]"
        while :; do sleep 0.1; done
        """);
        box.shell("echo 'from the image' >~/image/late; apptainer --silent build image.sif ~/image")
                .succeeds();
        String stoker = Shell.quote(Sandbox.PACKAGE + "/bin/stoker");
        Started run = box.startShell(
                "exec " + stoker + " run -g 0 --image image.sif --runtime-option=--userns -- bash task.sh");
        Sandbox.until(() -> assertThat(run.out()).contains("ready"));

        run.signal(Processes.TERM);

        assertThat(run.finish().out()).contains("the mask []", "saved from the image");
        python.awaitNoProcess();
    }
}
