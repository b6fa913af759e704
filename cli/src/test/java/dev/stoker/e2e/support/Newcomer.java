package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Shell;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Somebody who types the manual's examples, on a machine with four stand-in GPUs and no network but loopback. */
public final class Newcomer implements AutoCloseable {
    private static final List<String> OWN_PROGRAMS = List.of("python", "torchrun", "jupyter", "solver", "mail", "curl");
    private static final List<String> REMOTE_PROGRAMS = List.of("ssh", "aws", "kubectl", "sbatch", "squeue", "scancel");
    private static final Pattern QUEUE = Pattern.compile("postgresql://(?:(\\w+)@)?db/lab");

    /** Fails on a placeholder that was not filled in. */
    private static final String STAND_IN = """
            #!/bin/sh
            case "$*" in *\\{[a-z]*\\}*) echo "given $*"; exit 1 ;; esac
            echo "${0##*/}" >>"$HOME/called"
            echo "loss 0.25 val_acc: 0.9"
            """;

    private final Sandbox box = new Sandbox();
    private final StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 4);
    private final Namespace network;
    private final Postgres server;
    private final String database;
    private final List<String> submitted = new ArrayList<>();
    private final Set<String> expectedCalls = new TreeSet<>();
    private boolean poolIsOwed;

    public Newcomer(Namespace network, Postgres server) {
        this.network = network;
        this.server = server;
        database = server.newDatabase();
        Stream.concat(OWN_PROGRAMS.stream(), REMOTE_PROGRAMS.stream())
                .forEach(program -> box.write("../bin/" + program, STAND_IN));
        box.environment.merge("PATH", box.root + "/bin", (path, first) -> first + ":" + path);
        box.environment.put("PROJECT", Sandbox.PROJECT.toString());
        box.write("commands.txt", "python train.py --lr 0.1\npython train.py --lr 0.01\n");
        box.write("jobs.txt", "python train.py\n");
        box.write("train.py", "print('val_acc: 0.9')\n");
        box.write(".gitignore", "gpus\n");
        box.shell("""
                set -e
                chmod +x ~/bin/* && mkdir ~/nfs && touch gpu.queue ~/exported
                git init -q && git add . && git -c user.name=user -c user.email=user@example.org commit -qm Start
                ln -s ~/bin/solver "$PROJECT"/{examples,dist/stoker/bin/stoker,dist/stoker-*.tar.gz} .
                """).succeeds();
    }

    /** Runs a command to its end or, if it has none, until it has shown that it works. */
    public void run(String command) {
        // The far side of a tunnel is this machine, and a few chunks show as much as many.
        String local = command.replaceFirst("^ssh .* HOST ", "").replaceFirst("--chunks \\d{3,} ", "--chunks 8 ");
        OWN_PROGRAMS.stream()
                .filter(program -> local.matches("(?s).*\\b" + program + " .*"))
                .forEach(expectedCalls::add);
        prepareFor(local);
        Started started = start(local);
        if (awaitWorkOfEndless(local, started)) {
            box.shell("kill -TERM -- -" + started.pid()).succeeds();
            started.finish();
            return;
        }
        Result result = succeeded(started);
        if (local.startsWith("stoker submit ")) {
            submitted.add(result.out().strip());
        }
    }

    /** Has the real command line read all of a pool's flags, and stop short of the pool's service. */
    public void checkFlags(String command) {
        if (command.startsWith("stoker pool ")) {
            assertThat(start("unset STOKER_QUEUE; " + command.replaceFirst(" &$", ""))
                            .finish()
                            .err())
                    .contains("this needs a queue on PostgreSQL");
            poolIsOwed = true;
        } else {
            assertThat(command).containsPattern("stoker (run|submit) ");
            assertThat(succeeded(start(command.replaceFirst("stoker (run|submit) ", "$0--dry-run ")))
                            .out())
                    .isNotEmpty();
        }
    }

    /** Sees the submitted work through, and opens a new terminal. */
    public void endExample() {
        if (!submitted.isEmpty()) {
            succeeded(start("stoker wait " + Shell.join(submitted)));
        }
        Sandbox.until(() -> assertThat(box.lines("../called")).containsAll(expectedCalls));
        assertThat(box.lines("../called")).doesNotContainAnyElementsOf(REMOTE_PROGRAMS);
        poolIsOwed = false;
        submitted.clear();
        expectedCalls.clear();
        box.write("../called", "");
        box.write("../exported", "");
    }

    @Override
    public void close() {
        box.close();
    }

    private void prepareFor(String command) {
        if (poolIsOwed) {
            // In place of the agents of a pool whose flags were only checked.
            succeeded(start("stoker agent start"));
            poolIsOwed = false;
        }
        if (command.matches("stoker (web|report) .*/nfs/embed.*") && !Files.exists(box.root.resolve("nfs/embed"))) {
            succeeded(start("stoker run --shared /nfs/embed --ids A -- true"));
        } else if (command.startsWith("stoker bench") && !Files.exists(box.work.resolve("gpus/libcuda.so.1"))) {
            box.shell("gcc -shared -fPIC -o gpus/libcuda.so.1 \"$PROJECT\"/testing/cuda.c")
                    .succeeds();
            // The stand-in's clock counts work, so on slow cards a minute is soon over.
            Map<String, Double> rates = Map.of("fp32", 2.0, "tensor", 30.0, "memory", 0.1, "host", 0.01, "peer", 0.02);
            List.of(0, 1).forEach(gpu -> rates.forEach((kind, rate) -> gpus.set(gpu + "/rate-" + kind, rate)));
            box.environment.put("CUDA_VISIBLE_DEVICES", "0,1");
        }
    }

    /** Returns false at once for a command that ends by itself. */
    private boolean awaitWorkOfEndless(String command, Started started) {
        String proof;
        if (command.startsWith("tail -f ")) {
            proof = "echo 'touch streamed' >>gpu.queue; sleep 0.1; rm streamed";
        } else if (command.startsWith("stoker web")) {
            proof = "grep '^http://127.0.0.1:' " + started.stdout();
        } else if (command.startsWith("stoker agent run")) {
            proof = "stoker agent status | grep '^agent .* is running'";
        } else if (command.contains(" --interval ")) {
            proof = "grep fp32 bench.jsonl";
        } else {
            return false;
        }
        Sandbox.until(() -> assertThat(
                        !started.process().isAlive() || box.shell(proof).code() == 0)
                .as(started.err())
                .isTrue());
        assertThat(started.process().isAlive())
                .as("has ended: %s", started.err())
                .isTrue();
        return true;
    }

    /** In a process group of its own. The trap also sees a failure inside {@code export NAME=$(…)}. */
    private Started start(String command) {
        String script = """
                source ~/exported; : >~/failures
                set -Eo pipefail; trap 'echo "exit $?" >>~/failures' ERR; trap : TERM
                %s
                export -p >~/exported
                """.formatted(withLocalPlaces(command));
        return network.start(box, "exec setsid bash -c " + Shell.quote(script));
    }

    private String withLocalPlaces(String command) {
        return QUEUE.matcher(command.replace("/nfs/", box.root + "/nfs/"))
                .replaceAll(url -> Matcher.quoteReplacement(
                        Shell.quote(server.url(Objects.requireNonNullElse(url.group(1), database), database))));
    }

    private Result succeeded(Started started) {
        Result result = started.finish().succeeds();
        assertThat(box.lines("../failures")).as(result.out() + result.err()).isEmpty();
        // An agent that has just been started may not have reached the lab's queue yet.
        assertThat(result.err()).doesNotContainPattern("warning(?!: job \\d+ waits, as no agent of yours)");
        return result;
    }
}
