package dev.stoker.web;

import dev.stoker.model.Device;
import dev.stoker.model.Reading;
import dev.stoker.model.StokerException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.os.Machine;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.Overview;
import dev.stoker.service.machine.GpuStatus;
import dev.stoker.service.machine.MachineReports;
import dev.stoker.service.machine.OtherMachines;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The state of the GPUs and of the jobs as Prometheus gauges. What is unknown has no sample. Names may not change. */
final class Metrics {
    static final String PATH = "/metrics";

    private static final int ENDED_JOBS = 20;

    private final Workspaces workspaces;
    private final List<String> directories;

    Metrics(Workspaces workspaces, List<String> directories) {
        this.workspaces = workspaces;
        this.directories = directories;
    }

    void addTo(Routes routes) {
        routes.add("GET " + PATH, request -> scrape());
    }

    private Reply scrape() {
        Gauges gauges = new Gauges();
        addJobs(gauges, workspaces.read(inspector -> new Overview(inspector, directories).jobs(ENDED_JOBS)));
        boolean readable = true;
        try {
            GpuStatus sheet = workspaces.withGpus(GpuStatus::read);
            sheet.rows().forEach(row -> addGpu(gauges, Machine.host(), row));
            gauges.add(
                    "board_waiters",
                    "Jobs and commands of all users that wait for this machine's GPUs.",
                    Labels.EMPTY,
                    sheet.waiters().size());
        } catch (StokerException e) {
            readable = false;
        }
        gauges.add(
                "gpus_readable",
                "1 if the GPUs could be listed, and 0 if the driver or the board fails.",
                Labels.EMPTY,
                readable ? 1 : 0);
        for (MachineReports.Sheet sheet : workspaces.withGpus(OtherMachines::heard)) {
            sheet.gpus().rows().forEach(row -> addGpu(gauges, sheet.host(), row));
        }
        return gauges.reply();
    }

    private static void addJobs(Gauges gauges, List<JobStatus> jobs) {
        for (TaskState state : List.of(TaskState.QUEUED, TaskState.HELD, TaskState.RUNNING)) {
            gauges.add(
                    "tasks",
                    "Tasks of all jobs that have not ended, by state.",
                    Labels.of("state", state.label()),
                    jobs.stream().mapToLong(status -> status.counts().of(state)).sum());
        }
        gauges.add(
                "jobs_unattended",
                "Jobs that have work left and no agent.",
                Labels.EMPTY,
                jobs.stream().filter(JobStatus::unattended).count());
        for (JobStatus status : jobs) {
            // Prometheus keeps the label `job` for itself.
            Labels job = Labels.of(
                    "job_id",
                    status.job().reference(),
                    "name",
                    Text.wellFormed(status.job().spec().name()));
            for (TaskState state : TaskState.values()) {
                gauges.add(
                        "job_tasks",
                        "Tasks of unfinished and recent jobs, by state.",
                        job.add("state", state.label()),
                        status.counts().of(state));
            }
        }
    }

    private static void addGpu(Gauges gauges, String host, GpuStatus.Row row) {
        Device device = row.device();
        Reading reading = row.reading();
        Reading.Memory memory = reading.memory();
        // An opaque id may be spelt like a GPU's, and its key is not.
        Labels gpu = Labels.of(
                "host",
                host,
                "gpu",
                Text.wellFormed(device.id()),
                "key",
                Text.wellFormed(device.key()),
                "model",
                Text.wellFormed(device.model()));
        for (String state : GpuStatus.Row.STATES) {
            gauges.add(
                    "gpu_state",
                    "1 for the state that the GPU is in.",
                    gpu.add("state", state),
                    state.equals(row.state()) ? 1 : 0);
        }
        gauges.add(
                "gpu_utilisation_ratio",
                "The share of time in which a kernel ran.",
                gpu,
                scaled(reading.utilisation(), 100));
        gauges.add(
                "gpu_busy_sms_ratio",
                "The share of the GPU's multiprocessors that were at work.",
                gpu,
                scaled(reading.busySms(), 100));
        gauges.add("gpu_temperature_celsius", "The GPU's temperature.", gpu, reading.temperature());
        gauges.add("gpu_power_watts", "The GPU's power draw.", gpu, scaled(reading.power(), 1000));
        if (memory != null) {
            gauges.add("gpu_memory_used_bytes", "GPU memory in use.", gpu, memory.used());
            gauges.add("gpu_memory_total_bytes", "GPU memory in all.", gpu, memory.total());
        }
    }

    private static @Nullable Double scaled(@Nullable Long value, double divisor) {
        return value == null ? null : value / divisor;
    }

    private static final class Gauges {
        private final Map<String, GaugeSnapshot.Builder> byName = new HashMap<>();
        private final Set<List<Object>> series = new HashSet<>();

        void add(String name, String help, Labels labels, @Nullable Number value) {
            // A colleague's agent may list a GPU twice, which must not spoil the whole answer.
            if (value != null && series.add(List.of(name, labels))) {
                byName.computeIfAbsent(
                                name,
                                key -> GaugeSnapshot.builder()
                                        .name("stoker_" + name)
                                        .help(help))
                        .dataPoint(new GaugeSnapshot.GaugeDataPointSnapshot(value.doubleValue(), labels, null));
            }
        }

        Reply reply() {
            PrometheusTextFormatWriter writer = PrometheusTextFormatWriter.create();
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            try {
                writer.write(
                        out,
                        new MetricSnapshots(byName.values().stream()
                                .<MetricSnapshot>map(GaugeSnapshot.Builder::build)
                                .toList()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return new Reply(Reply.OK, writer.getContentType(), out.toByteArray());
        }
    }
}
