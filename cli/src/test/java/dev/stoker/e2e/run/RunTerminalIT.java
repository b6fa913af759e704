package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.model.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@code run} and {@code exec} on a real terminal, which tmux provides. */
class RunTerminalIT {
    private static final String TMUX = "tmux -u -f /dev/null -S ../tmux ";
    private static final String SWEEP = "stoker run --gpus 0,1,2 -p n=1..3 -c "
            + Shell.quote("(({n} > 1)) || exit 0; printf '\\r%s%% of 日本語 and a tail that is long' 10 {n}0; "
                    + Sandbox.gate("go"));

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void aWideWindowShowsTheBarAndALineForEachDevice() {
        open(120, SWEEP);

        Sandbox.until(() -> assertThat(screen())
                .containsPattern("█+░+ 1/3  2 running .* left")
                .containsPattern("GPU 0 +idle")
                .containsPattern("GPU 1 +1\\.1 +\\d+s +n=2 +20% of 日本語 and a tail that is long\n")
                .containsPattern("GPU 2 +1\\.2 +\\d+s +n=3 +30%")
                .containsOnlyOnce("GPU 1 "));
        box.open("go");

        assertThat(lastScreen(0)).contains("3 succeeded", "devices held").doesNotContain("░", "idle");
    }

    @Test
    void aNarrowWindowCutsLinesAndCtrlCClearsThem() {
        open(36, SWEEP);

        Sandbox.until(
                () -> assertThat(screen()).containsPattern("1/3.*\nGPU 0 +idle\nGPU 1 .*20%.*…\nGPU 2 .*30%.*…\n"));
        box.shell(TMUX + "send-keys C-c").succeeds();

        assertThat(lastScreen(130))
                .contains("1 succeeded, 2 cancelled", "Resume with: stoker run --resume")
                .doesNotContain("…");
    }

    @Test
    void noColorGivesPlainLines() {
        box.open("go");
        open(120, "NO_COLOR=1 " + SWEEP);

        assertThat(lastScreen(0)).contains("[1/3] ", "[3/3] ");
        assertThat(box.shell(TMUX + "capture-pane -p -e").out())
                .contains("3 succeeded")
                .doesNotContain("\033");
    }

    @Test
    void execGivesADebuggerTheKeyboardAndCtrlC() {
        box.write("train.py", "import os\n");
        open(120, "stoker exec --gpus 2 -- python3 -m pdb train.py");
        Sandbox.until(() -> assertThat(screen()).contains("(Pdb)"));

        box.shell(TMUX + "send-keys C-c").succeeds();
        Sandbox.until(() -> assertThat(screen()).containsPattern("KeyboardInterrupt.*\n\\(Pdb\\)"));
        box.shell(
                        TMUX
                                + "send-keys 'import os; print(os.isatty(0), os.environ[\"CUDA_VISIBLE_DEVICES\"])' Enter q Enter")
                .succeeds();

        assertThat(lastScreen(0)).contains("True 2");
    }

    private void open(int columns, String command) {
        box.write("window.sh", "trap : INT\n" + command + "\necho \"exit code $?.\"; read -r\n");
        box.shell(TMUX + "new-session -d -x " + columns + " -y 30 bash window.sh")
                .succeeds();
    }

    private String screen() {
        return box.shell(TMUX + "capture-pane -p").succeeds().out();
    }

    /** With wrapped lines joined again. */
    private String lastScreen(int code) {
        Sandbox.until(() -> assertThat(screen()).contains("exit code " + code + "."));
        return box.shell(TMUX + "capture-pane -p -J").succeeds().out();
    }
}
