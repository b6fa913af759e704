package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@code bench} against the stand-in CUDA driver, whose clock counts the work that it is really given. */
class BenchIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void eachFigureIsTheCardsRateAndASlowCardIsFlagged() {
        StandInGpus gpus = install(3);
        gpus.set("1/rate-tensor", 240_000);
        gpus.set("1/rate-peer", 100);
        gpus.set("2/name", "Older GPU");
        gpus.set("2/capability", 75);
        gpus.set("2/rate-tensor", 65_000);
        gpus.set("2/peer-access", 0);

        assertThat(bench().succeeds().out())
                .containsPattern("0 +Stand-in GPU +19.50 +300.0 +1500 +25.00\n")
                .containsPattern("1 +Stand-in GPU +19.50 +240.0 slow +1500 +25.00\n")
                .containsPattern("2 +Older GPU +19.50 +65.00 +1500 +25.00\n")
                .containsPattern(
                        "from 0 +- +200.0 +10.00\\*\nfrom 1 +100.0 +- +10.00\\*\nfrom 2 +10.00\\* +10.00\\* +-\n")
                .contains(
                        "fma.rn.f32",
                        "m16n8k16.row.col.f32.bf16.bf16.f32 on GPU 0,1",
                        "m16n8k8.row.col.f32.f16.f16.f32 on GPU 2",
                        "through host memory",
                        "GPU 1 is slow: TENSOR is 20% below");
        assertThat(box.board).isEmptyDirectory();
        assertThat(box.processes()).isEmpty();
    }

    @Test
    void aWrongResultOrAFailingCallGivesNoNumberAndSparesTheOtherFigures() {
        StandInGpus gpus = install(4);
        gpus.set("0/cuda-wrong", "fp32 tensor memory host");
        gpus.set("1/cuda-fail", "cuMemcpyHtoDAsync_v2");
        gpus.set("1/capability", 70);
        gpus.set("1/cuda-memory", 6);
        gpus.set("2/cuda-wrong", "peer");
        gpus.set("4/lost", "");

        Json sheet = Json.parse(bench("--json").exits(1).out());

        List<Json> rows = sheet.objects("gpus", row -> row);
        for (String measure : List.of("fp32", "tensor", "memory", "host_to_device")) {
            assertThat(rows.get(0).object(measure).toString()).contains("\"value\":null", "wrong result");
            assertThat(rows.get(4).has(measure)).isFalse();
        }
        assertThat(rows.get(1).object("fp32"))
                .hasToString(
                        "{\"value\":19.50,\"unit\":\"TFLOPS\",\"instruction\":\"fma.rn.f32\",\"error\":null,\"slow\":false}");
        assertThat(rows.get(1).object("tensor").string("error")).contains("compute capability 7.5");
        assertThat(rows.get(1).object("memory").string("error")).contains("the cache would be measured");
        assertThat(rows.get(1).object("host_to_device").string("error"))
                .isEqualTo("cuMemcpyHtoDAsync_v2 failed: unknown error, CUDA error 999");
        assertThat(rows.get(4).string("error")).contains("lost");
        assertThat(sheet.objects("peers", pair -> pair.string("from") + pair.string("to") + " " + pair.has("value")))
                .containsExactly("23 false", "32 true");
    }

    @Test
    void aDriverThatCrashesOrHangsCostsOneCardAndLeavesNoHold() {
        StandInGpus gpus = install(2);
        gpus.set("0/cuda-segfault", "cuLaunchKernel");
        gpus.set("1/cuda-hang", "cuMemcpyHtoDAsync_v2");

        Result result = bench("--timeout", "8s").exits(1);

        assertThat(result.out())
                .containsPattern("0 +Stand-in GPU +- +- +- +-\n1 +Stand-in GPU +19.50 +300.0 +1500 +-\n")
                .contains("GPU 0: the driver failed: it crashed", "GPU 1: the driver failed: it gave no answer in 8s");
        assertThat(box.board).isEmptyDirectory();
        assertThat(box.processes()).isEmpty();
        assertThat(box.work).isDirectoryNotContaining("glob:**/{hs_err,core}*");
    }

    @Test
    void itHoldsAllItsGpusUntilItIsKilledAndOthersWaitOrGiveUp() {
        StandInGpus gpus = install(2);
        gpus.set("0/cuda-hang", "cuEventSynchronize");
        Started first = box.start("bench");
        int gauge = Integer.parseInt(box.awaitLines("gpus/0/cuda-hanging", 1).getFirst());

        assertThat(box.stoker("gpus", "--json")
                        .json()
                        .objects("gpus", gpu -> gpu.objects("holders", holder -> holder.string("purpose"))))
                .containsExactly(List.of("bench"), List.of("bench"));
        assertThat(bench("--gpus", "1", "--no-wait").exits(1).err()).contains("held by");
        Started second = box.start("bench", "--gpus", "1", "--duration", "8ms", "--count", "2", "--json");
        Sandbox.until(() -> assertThat(second.err()).contains("waiting: "));

        first.signal(Processes.KILL);

        Sandbox.until(() -> assertThat(Sandbox.isAlive(gauge)).isFalse());
        assertThat(second.finish().succeeds().lines()).hasSize(2).allMatch(line -> line.contains("\"value\":19.50"));
    }

    @Test
    void aRoundDoesNotTakeTheOneBeforeItForAnOutsider() {
        StandInGpus gpus = install(1);
        gpus.set("0/processes/.keep", "");

        assertThat(bench("--count", "2", "--no-wait", "--json").succeeds().lines())
                .hasSize(2);
    }

    @Test
    void slicesAreMeasuredOneByOne() {
        StandInGpus gpus = install(1);
        gpus.set("0/mig/0/rate-fp32", 2000);
        gpus.set("0/mig/1/rate-fp32", 2100);

        assertThat(bench().succeeds().out())
                .containsPattern("0:0 .* 2.000 .*\n0:1 .* 2.100 ")
                .doesNotContain("PEER");
    }

    @Test
    void octorunRepeatsUntilInterruptedAndWaitsForNobody() {
        install(2).outsider(1, 4000, 90);

        Started run = box.start("octorun", "b", "-g", "1", "-t", "0.008", "-i", "0");
        Sandbox.until(() -> assertThat(run.out()).contains("Round 2"));
        run.signal(Processes.INT);

        assertThat(run.finish().exits(130).out())
                .containsPattern("\n1 +Stand-in GPU +19.50")
                .contains("GPU 1 had other work");
    }

    @Test
    void withoutAWorkingDriverItSaysSoAndPrintsNoNumber() {
        Result none = bench("--gpus", "0").exits(3);
        assertThat(none.err()).contains("no GPU driver was found");
        StandInGpus gpus = install(1);
        gpus.set("0/cuda-fail", "cuInit");
        gpus.set("0/cuda-error", 803);
        Result mismatched = bench().exits(3);

        assertThat(mismatched.err()).contains("nothing was measured", "cuInit failed: CUDA error 803");
        assertThat(none.out() + mismatched.out()).isEmpty();
        assertThat(box.board).isEmptyDirectory();
    }

    private StandInGpus install(int count) {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, count);
        box.shell("gcc -shared -fPIC -o gpus/libcuda.so.1 " + Shell.quote(Sandbox.PROJECT + "/testing/cuda.c"))
                .succeeds();
        return gpus;
    }

    private Result bench(String... arguments) {
        return box.stoker(Stream.concat(Stream.of("bench", "--duration", "8ms"), Stream.of(arguments))
                .toArray(String[]::new));
    }
}
