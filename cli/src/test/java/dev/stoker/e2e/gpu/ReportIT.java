package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ReportIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    static double seconds(Json row, String kind) {
        return 3600 * Double.parseDouble(((Json.Numeral) row.object("hours").get(kind)).text());
    }

    @Test
    void whatARunMeasuredIsReportedByJobAndByGpu() {
        new StandInGpus(box, StandInGpus.Driver.NVML, 3);
        Started small = box.start("run", "--name", "small\033[2J", "--gpus", "0", "--", "./occupy", "4096", "25", "go");
        Started broken = box.start("run", "--name", "broken", "--gpus", "1", "-c", "./occupy 4096 90 go; exit 1");
        box.awaitLines("go.started", 2);
        Sandbox.until(() -> {
            List<Json> seen = box.stoker("report", "--json").json().objects("gpus", gpu -> gpu);
            assertThat(seen).hasSize(3);
            assertThat(seen.subList(0, 2)).allMatch(gpu -> seconds(gpu, "useful") > 0);
            assertThat(seconds(seen.get(2), "free")).isGreaterThan(2.0);
        });
        box.open("go");
        small.finish().succeeds();
        broken.finish().exits(1);

        Json report = box.stoker("report", "--since", "10m", "--json").json();
        List<Json> gpus = report.objects("gpus", gpu -> gpu);
        Map<String, Json> jobs = report.objects("jobs", job -> job).stream()
                .collect(Collectors.toMap(job -> job.string("name"), job -> job));
        assertThat(seconds(gpus.get(0), "useful")).isPositive().isLessThan(seconds(gpus.get(0), "idle"));
        assertThat(seconds(gpus.get(1), "lost")).isPositive().isEqualTo(seconds(jobs.get("broken"), "lost"));
        assertThat(seconds(gpus.get(1), "useful")).isZero();
        assertThat(seconds(gpus.get(2), "free")).isBetween(2.0, 200.0);
        assertThat(seconds(gpus.get(2), "free") + seconds(gpus.get(2), "unknown"))
                .isBetween(599.9, 600.1);
        assertThat(jobs.get("small\033[2J").object("could_share").number("tasks_per_gpu"))
                .isGreaterThanOrEqualTo(4);
        assertThat(box.stoker("report").succeeds().out())
                .contains("the last 7d, on 3 GPUs", "Could have shared a card", "4G of 80G", "small?[2J");
    }

    @Test
    void aResumedSweepCountsItsAttemptsOnce() {
        box.stoker("run", "--ids", "A", "-p", "n=1", "-c", "sleep 0.2 # {n}").succeeds();

        double before = seconds(box.stoker("report", "--json").json(), "unmeasured");
        box.stoker("run", "--resume", "-g", "0", "-p", "n=1,2", "-c", "sleep 0.2 # {n}")
                .succeeds();

        Json report = box.stoker("report", "--json").json();
        assertThat(seconds(report, "unmeasured")).isEqualTo(before).isGreaterThan(0.19);
        assertThat(seconds(report, "free")).isZero();
        assertThat(report.objects("jobs", job -> job.number("id"))).containsExactly(1L);
    }

    @Test
    void anEmptyHomeAndABadSpanAreToldPlainly() {
        assertThat(box.stoker("report").succeeds().out()).isEqualTo("No GPU was seen in the last 7d.\n");
        assertThat(box.stoker("report", "--since", "monday").exits(2).err()).contains("--since", "not a duration");
    }
}
