package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Held is told from computing, and a job that {@code --fast} would have helped hears why. */
class WasteIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    private List<Json> reported(String rows) {
        return box.stoker("report", "--json").json().objects(rows, row -> row);
    }

    @Test
    void busySmsReachEveryViewAndStayUnknownWithoutCounters() {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 2);
        gpus.set("0/name", "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition");
        gpus.set("0/gpm", 9);
        Started small = box.startShell("exec stoker run --gpus 0 --chunks 2 -- ./occupy 4096 19 go");
        box.awaitLines("go.started", 1);

        Started idle = box.startShell("exec stoker run --gpus 1 -- ./occupy 4096 0 go");
        Sandbox.until(() -> assertThat(reported("jobs")).hasSize(2).allMatch(job -> ReportIT.seconds(job, "idle") > 0));

        Result sheet = box.stoker("gpus").succeeds();
        assertThat(sheet.out())
                .containsPattern("UTIL +SMS")
                .containsPattern("19% +9% .* held\n")
                .containsPattern("0% +- .* held, idle\n");
        assertThat(sheet.lines()).allMatch(line -> line.length() <= 80);
        assertThat(box.stoker("gpus", "--json").json().objects("gpus", gpu -> gpu))
                .extracting(gpu -> gpu.optionalNumber("busy_sms"))
                .containsExactly(9L, null);
        assertThat(box.stoker("top").succeeds().out()).contains("BUSY SMS", "  9% ", "idle, ");
        box.open("go");

        String advice = "Tasks used at most 4G of 80G and kept 9% of the SMs busy. With --fast";
        assertThat(small.finish().succeeds().err())
                .contains("devices held", "on average 9% of their SMs were busy", advice);
        assertThat(idle.finish().succeeds().err())
                .contains("the GPUs computed 0% of the time.\n")
                .doesNotContain("SMs", "--fast");
        assertThat(box.stoker("wait", "1").succeeds().err()).contains(advice);
        assertThat(box.tasks("1").getFirst().number("gpu_busy_sms")).isEqualTo(9);
        assertThat(box.stoker("results", "2", "--json", "--sort", "gpu_busy_sms")
                        .succeeds()
                        .out())
                .contains("\"gpu_busy_sms\":null");
        assertThat(reported("gpus"))
                .extracting(gpu -> gpu.optionalNumber("busy_sms"))
                .containsExactly(9L, null);
        assertThat(box.stoker("report").succeeds().out()).contains("On average 9% of the SMs were busy", "busy SMs");
    }

    @Test
    void shortPythonTasksInASharedDirectoryAreToldOfWarmAndTheirIdsAreOnlyHeld() {
        assumeTrue(box.shell("type python3").code() == 0, "python3 is not installed");
        box.write("slow_imports.py", "import time; time.sleep(0.5)\n");

        Result run = box.shell("stoker run --shared job --ids A,B --chunks 12 -- python3 slow_imports.py")
                .succeeds();

        assertThat(run.err())
                .contains("devices held", "12 Python tasks took about", "--warm")
                .doesNotContain("computed", "--vram");
        assertThat(box.stoker("wait", "job/").succeeds().err()).contains("12 Python tasks took about");
    }
}
