package dev.stoker.e2e.directory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.os.Machine;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The octorun drop-in. */
class OctoRunIT {
    private static final String WORKER = """
            import os, sys, time
            options = dict(zip(sys.argv[1::2], sys.argv[2::2]))
            with open("ran", "a") as ran:
                print(options["--chunk_id"], options["--gpu_id"], os.environ.get("CUDA_VISIBLE_DEVICES"), *sys.argv[7:], file=ran)
            while not os.path.exists("go"):
                time.sleep(0.02)
            """;

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void aJobThatOctoRunLeftAfterAKillIsResumed() {
        copyKilledJob();
        assertThat(box.stoker("octorun", "status", "logs").succeeds().out())
                .contains(
                        "Locks total : 2",
                        "Completed   : 5",
                        "Active      : 0",
                        "Stale locks : 2",
                        "node1  chunks [6, 7]");

        Result run =
                box.stoker("octorun", "run", "--kwargs", "{\"slow_from\": 99}").exits(1);

        assertThat(run.out())
                .contains("chunk 2 fails on purpose", "9 completed globally, 1 permanently failed")
                .endsWith("Failed chunk IDs: [2]\n");
        assertThat(box.lines("logs/chunk_2.log"))
                .filteredOn("chunk 2 fails on purpose"::equals)
                .hasSize(1 + 3);
        assertThat(box.lines("logs/chunk_0.log"))
                .filteredOn(line -> line.startsWith("==="))
                .hasSize(1);
        assertThat(box.lines("logs/chunk_9.log").getLast())
                .matches("\\['--gpu_id', '[46]', .*")
                .endsWith(box.lines("logs/chunk_0.log")
                        .getLast()
                        .replaceFirst(
                                ".*'--slow_from', '6'",
                                "'--chunk_id', '9', '--total_chunks', '10', '--slow_from', '99'"));
        assertThat(box.lines("logs/locks/completed/chunk_7.completed"))
                .hasSize(3)
                .startsWith(Machine.host());
        assertThat(box.stoker("octorun", "st", "logs", "--no-clean").out())
                .contains("Locks total : 0", "Completed   : 9");
    }

    @Test
    void aHostWhoseLastChunksAreOverIsNotListed() {
        copyKilledJob();
        box.shell("rm logs/locks/*.lock").succeeds();

        assertThat(box.stoker("octorun", "status", "logs").succeeds().lines())
                .containsExactly(
                        "Locks total : 0", "Completed   : 5", "Active      : 0  (0 sessions)", "Stale locks : 0");
    }

    @Test
    void doneMarkersOfAnotherChunkCountAreRefused() {
        copyKilledJob();
        box.shell("sed -i 's/\"total_chunks\": 10/\"total_chunks\": 20/' config.json")
                .succeeds();

        assertThat(box.stoker("octorun", "run").exits(2).err()).contains("a job of 10 chunks", "total_chunks is 20");
    }

    @Test
    void aLiveLockIsRespectedAndOwnLocksAreInOctoRunsForm() {
        configure("\"gpus\": [4, 4], \"total_chunks\": 3, \"kwargs\": {\"prompt\": \"{gpu} {task}\"}");
        box.shell("mkdir -p logs/locks; printf '77\\n%s\\nHEARTBEAT' $(date +%FT%T.%6N) > logs/locks/chunk_1.lock")
                .succeeds();
        Started run = box.start("octorun", "r");

        assertThat(box.awaitLines("ran", 2))
                .containsExactlyInAnyOrder("0 4 None --prompt {gpu} {task}", "2 4 None --prompt {gpu} {task}");
        assertThat(String.join("\n", box.lines("logs/locks/chunk_0.lock")))
                .matches(run.pid() + "\n\\d{4}-\\d\\d-\\d\\dT[\\d:]{8}\\.\\d{6}\nHEARTBEAT\n.*");
        Sandbox.until(() -> assertThat(box.stoker("octorun", "status", "logs").out())
                .contains("Active      : 3  (1 session)", "Stale locks : 0", "chunks [0, 2]"));
        assertThat(box.stoker("gpus", "--json")
                        .json()
                        .objects("gpus", gpu -> gpu.string("id") + " " + gpu.string("state")))
                .containsExactly("4 held");

        box.open("go");
        box.shell("touch logs/locks/completed/chunk_1.completed; rm logs/locks/chunk_1.lock")
                .succeeds();
        run.end().succeeds();
        assertThat(box.lines("ran")).hasSize(2);
    }

    @Test
    void twoMachinesRunEachChunkOnce() {
        configure("\"gpus\": [0, 1], \"total_chunks\": 30");
        List<Started> runs = List.of(box.start("octorun", "run"), box.start("octorun", "run"));
        box.awaitLines("ran", 4);

        box.open("go");

        runs.forEach(run -> run.end().succeeds());
        assertThat(box.lines("ran")).map(line -> line.split(" ")[0]).hasSize(30).doesNotHaveDuplicates();
    }

    @Test
    void aLogThatCannotBeWrittenStopsNothing() {
        configure("\"gpus\": [0], \"total_chunks\": 2, \"log_dir\": \"worker.py/logs\", \"chunk_lock_dir\": \"locks\"");
        box.open("go");

        box.stoker("octorun", "run").succeeds();

        assertThat(box.lines("ran")).hasSize(2);
    }

    @Test
    void autoTakesTheGpusThatHaveMemoryFree() {
        configure("\"total_chunks\": 2");
        assertThat(box.stoker("octorun", "run").exits(2).err()).contains("no GPU driver was found");
        box.write("gpus/0/used", "81900");
        box.write("gpus/1/used", "70000");
        box.environment.put("STANDIN_GPUS", box.work.resolve("gpus").toString());
        box.environment.merge("PATH", ":" + Sandbox.PROJECT.resolve("testing"), String::concat);
        box.open("go");

        box.stoker("octorun", "run").succeeds();

        assertThat(box.lines("ran")).containsExactly("0 1 None", "1 1 None");
        assertThat(box.stoker("octorun", "list_gpus", "-d").succeeds().out()).contains("Stand-in GPU", "GPU-00000001");
    }

    @Test
    void saveConfigLeavesAnEditedFileAlone() {
        box.shell(
                        "ln -s \"$(type -P stoker)\" octorun; ./octorun save_config --script worker.py && ./octorun s --script worker.py")
                .succeeds();
        assertThat(Json.parse(String.join("\n", box.lines("config.json"))).string("script_path"))
                .isEqualTo("worker.py");
        box.write("config.json", "{\"edited\": true}");

        assertThat(box.stoker("octorun", "save_config", "--script", "worker.py")
                        .exits(2)
                        .err())
                .contains("--force");

        assertThat(box.lines("config.json")).containsExactly("{\"edited\": true}");
        assertThat(box.shell("./octorun -v").succeeds().out()).startsWith("stoker ");
    }

    private void configure(String fields) {
        box.write("worker.py", WORKER);
        box.write("config.json", "{\"script_path\": \"worker.py\", " + fields + "}");
    }

    /** Its times are moved back, so that they are old under any clock. */
    private void copyKilledJob() {
        box.shell("cp -r " + Shell.quote(Sandbox.PROJECT + "/cli/src/test/resources/octorun-killed/.")
                        + " . && sed -i s/2026-12-25/2020-12-25/ logs/*session* logs/locks/*.lock")
                .succeeds();
    }
}
