package dev.stoker.e2e.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.os.Processes;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code top} on a real terminal, which tmux provides. */
class TopIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void itShowsDevicesAndAHugeJobAtAnySizeOfWindow() {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 3);
        gpus.outsider(1, 8192, 100);
        gpus.set("2/lost", "");
        box.submit("--name", "sweep", "-p", "n=1..100000", "-c", "echo epoch {n}; ./occupy 40960 50 go");
        open("stoker top", 130, 34);

        shows(
                "1 running  99999 queued",
                "job 1 sweep .*▄{2,} .*▄{2,}\n.*█{2,} +50% .*█{2,} 40G/80G",
                "outsider \\w+ ",
                "GPU is lost",
                "CPU [▁-▇]+ \\d+% of \\d+ cores? +RAM ",
                "1\\.0 +running +0 +\\d+s +n=1 +epoch 1\n",
                "1\\.1 +queued +n=2 +device 0: busy");

        tmux("resize-window -x 1 -y 1");
        shows("\\A.?\n\\z");
        tmux("resize-window -x 50 -y 16");
        shows(
                "\n0 +\\S+ job 1.* 50% .* 40G/80G\n1 +outsider.* 100% .*\n2 +GPU is",
                "1\\.0 +running +n=1 +epoch 1\n", "\n q quit .*\n\\z");
        tmux("resize-window -x 100 -y 30");
        tmux("send-keys Enter End");
        shows("› +1\\.99999 +queued +n=100000 ", "line 100001 of 100001");
        tmux("send-keys d");
        shows("GPU-00000001", "outside process \\d+");
        tmux("send-keys q q q");
        isRestored(0);
    }

    @Test
    void keysOpenALogCancelRetryAndChangePriority() {
        box.submit(
                "--ids",
                "A",
                "-p",
                "n=0..2",
                "-c",
                "seq 500; echo try $STOKER_ATTEMPT; (({n})) || exit 7; " + Sandbox.gate("go"));
        open("stoker top", 100, 30);
        shows("1\\.1 +running +A .* try 1\n +1\\.0 +failed +A .* exit 7  try 1\n +1\\.2 +queued");

        tmux("send-keys Down Enter");
        shows("task 1\\.1 running", "\n500\ntry 1\n q back");
        tmux("send-keys Home");
        shows("\n1\n2\n3\n", "end follow again");
        tmux("send-keys End c");
        shows("Cancel task 1\\.1\\? y/n");
        tmux("send-keys n");
        tmux("set-buffer cy \\; paste-buffer -p");
        tmux("send-keys p 4 2 Enter + + -");
        shows("job 1: priority 43\n");
        assertThat(box.states("1")).containsExactly("failed", "running", "queued");

        tmux("send-keys c y");
        shows("task 1\\.1 cancelled");
        tmux("send-keys r y");
        shows("task 1\\.1 queued");
        box.open("go");
        shows("task 1\\.1 succeeded +attempt 2", "\ntry 2\n");
        tmux("send-keys q Home Enter n");
        shows("1 +failed +\\+43 ", "› +1\\.0 +failed");
    }

    @Test
    void commandsAndLogsCannotSteerTheTerminal() {
        String escapes = "\033]2;retitled\007\033[?1049l\033[2J\033[41m\u009b2J\u202e";
        box.write("noise", "first\n" + escapes + "日本語".repeat(60) + " \udcff last\n");
        box.stoker("run", "--ids", "A", "-c", "cat noise # " + escapes + "\n# " + "x".repeat(100_000))
                .succeeds();
        open("NO_COLOR=1 stoker top", 60, 24);

        shows("1 +succeeded +cat noise # \\?]2;.*日本語");
        tmux("send-keys Enter");
        shows("\\A stoker top  task 1\\.0.*\n\\$ cat noise # .*…\nfirst\n.*日本語", "\ufffd last\n");
        assertThat(tmux("capture-pane -p -e")).doesNotContain("\033", "\u009b", "\u202e");
        assertThat(tmux("display -p '#{alternate_on} #{pane_title}'"))
                .startsWith("1 ")
                .doesNotContain("retitled");
    }

    @ParameterizedTest
    @CsvSource({"C-c, 130", "TERM, 143", "removal, 2"})
    void everyWayOutRestoresTheTerminal(String way, int code) {
        boolean shared = way.equals("TERM");
        box.shell("stoker run --ids A --chunks 2 " + (shared ? "--shared ./job" : "") + " -- true")
                .succeeds();
        open("bash -c 'echo $$ >pid; exec stoker top " + (shared ? "./job" : "1") + "'", 80, 24);
        shows("0 running  0 queued", "succeeded");

        switch (way) {
            case "TERM" -> Processes.signal(Integer.parseInt(box.lines("pid").getFirst()), Processes.TERM);
            case "removal" -> box.stoker("clean", "1").succeeds();
            default -> tmux("send-keys " + way);
        }

        isRestored(code);
        assertThat(tmux("capture-pane -p").contains("there is no job 1")).isEqualTo(way.equals("removal"));
    }

    @Test
    void ctrlZLendsTheTerminalToTheShell() {
        open("PS1='ready> ' bash --norc", 80, 24);
        tmux("send-keys 'stoker top' Enter");
        shows("No GPU driver was found", "No tasks yet");

        tmux("send-keys C-z");
        shows("Stopped.*\nready>");
        assertThat(tmux("display -p '#{alternate_on} #{cursor_flag}'")).isEqualTo("0 1\n");
        tmux("send-keys fg Enter");
        shows("No tasks yet");
        tmux("send-keys ?");
        shows("retry what did not succeed");
    }

    @Test
    void aDriverThatHangsIsNamedAndKeysStillWork() {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 1);
        gpus.set("0/utilisation", 37);
        open("stoker top", 100, 24);
        shows(" 37% ");

        gpus.set("hang", "");

        shows("the GPU driver gives no readings", "\\A(?!(?s).*37% )");
        tmux("send-keys q");
        isRestored(0);
    }

    @Test
    void inALabItShowsOtherMachinesAndRidesOutAnOutage() {
        try (Postgres server = new Postgres()) {
            String lab = server.newDatabase();
            box.environment.put("STOKER_QUEUE", server.url(lab, lab));
            box.stoker("status").succeeds();
            box.startShell(
                    "STOKER_HOME=$PWD/node STOKER_BOARD=$PWD/board exec unshare -ru bash -c 'hostname node7.lab; exec stoker agent run --ids A'");
            box.submit("-c", "echo far away; " + Sandbox.gate("go"));
            open("stoker top", 100, 24);
            shows("\nnode7:A +\\S+ job 1", "1 +running +node7:A .* far away\n");

            server.stop();
            shows("\n .*(queue|database).*\n\\z");
            box.open("go");
            server.start("");

            shows("1 +succeeded +node7:A", "\nnode7:A +free");
        }
    }

    @Test
    void withoutATerminalItPrintsOnce() {
        box.stoker("run", "--ids", "A", "-c", "echo the end; exit 4").exits(1);

        assertThat(box.stoker("top").succeeds().out())
                .containsPattern("\n 1 +failed +A .* exit 4  the end\n")
                .doesNotContain("\033");
        assertThat(box.stoker("top", "9").exits(2).err()).contains("there is no job 9");
    }

    private void open(String command, int columns, int rows) {
        box.write(
                "window.sh",
                "trap : INT; echo before; stty -g >modes\n" + command
                        + "\ncode=$?; stty -g >>modes; echo \"exit code $code.\"; read -r\n");
        tmux("new-session -d -x " + columns + " -y " + rows + " bash window.sh");
    }

    private void shows(String... patterns) {
        Sandbox.until(() -> {
            String screen = tmux("capture-pane -p");
            Stream.of(patterns).forEach(pattern -> assertThat(screen).containsPattern(pattern));
        });
    }

    private void isRestored(int code) {
        shows("exit code " + code + "\\.");
        assertThat(tmux("capture-pane -p -J -S -")).startsWith("before").doesNotContain("stoker top  ");
        assertThat(tmux("display -p '#{alternate_on} #{cursor_flag} #{wrap_flag}'"))
                .isEqualTo("0 1 1\n");
        assertThat(box.lines("modes"))
                .hasSize(2)
                .containsOnly(box.lines("modes").getFirst());
    }

    private String tmux(String command) {
        return box.shell("tmux -u -f /dev/null -S ../tmux " + command)
                .succeeds()
                .out();
    }
}
