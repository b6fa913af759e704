package dev.stoker.service.dropin;

import dev.stoker.input.OctoConfig;
import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.Device;
import dev.stoker.model.Inputs;
import dev.stoker.model.Inventory;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Limits;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.Reading;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Task;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.run.DirectoryRun;
import dev.stoker.service.snapshot.OriginReader;
import dev.stoker.service.submit.Submission;
import dev.stoker.source.directory.Claims;
import dev.stoker.source.directory.DirectorySource;
import dev.stoker.source.directory.OctoClaims;
import dev.stoker.source.directory.OctoLayout;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The {@code octorun} drop-in: a config becomes a job in OctoRun's layout. */
public final class OctoRun {
    private static final long LEAST_FREE = 100 * Units.MIB;
    private static final String CONFIG = "config.json";

    private final Workspace workspace;
    private final OctoConfig config;
    private final OctoLayout layout;
    private final List<String> gpus;

    /** {@code overrides} is the JSON of {@code --kwargs}. */
    public OctoRun(Workspace workspace, String configFile, String overrides) {
        this.workspace = workspace;
        try (InputStream in = Files.newInputStream(OsPaths.of(configFile))) {
            config = OctoConfig.read(in.readNBytes(Limits.JSON_BYTES + 1), configFile, overrides, workspace::note);
        } catch (IOException e) {
            throw new UsageException(
                    "cannot read " + configFile + ": " + Errno.words(e) + "; `octorun save_config` writes a config", e);
        }
        if (!Files.exists(OsPaths.of(config.script()))) {
            throw new UsageException(
                    configFile + ": \"script_path\" names " + config.script() + ", which is not there");
        }
        layout = new OctoLayout(OsPaths.of(config.logs()), OsPaths.of(config.locks()));
        gpus = config.gpus().isEmpty() ? freeGpus() : config.gpus();
    }

    /** Writes {@code ./config.json}. A file that says something else is replaced only with {@code force}. */
    public static String saveConfig(String script, boolean force) {
        Path file = OsPaths.of(CONFIG);
        String content = OctoConfig.template(script);
        if (!force
                && Files.exists(file)
                && Disk.text(file).filter(content::equals).isEmpty()) {
            throw new UsageException(CONFIG + " exists and differs, so it was left as it is; --force overwrites it");
        }
        try {
            Files.write(file, Text.encode(content));
            return CONFIG;
        } catch (IOException e) {
            throw Errno.failure("write", file, e);
        }
    }

    public DirectoryRun start() {
        Policy policy = Policy.DEFAULT.with(config.retries()).with(Policy.Trait.SEES_ALL_GPUS);
        RunSettings terms = DropIns.terms(workspace, gpus, policy);
        Admission admission = Admission.of(workspace, terms, AgentSettings.DEFAULT, workspace.environment());
        Work work = work();
        Inputs none = (kind, position) -> "";
        Origin origin = OriginReader.of(Self.directory(), Self.umask(), Optional.empty(), workspace.environment());
        JobSpec spec =
                new JobSpec("octorun", config.script(), work, origin, terms.devices(), terms.needs(), terms.policy());
        Job job = Job.shared(config.logs(), spec, config.chunks(), System.currentTimeMillis(), false);
        workspace.board();
        layout.prepare(config.chunks(), workspace::note);
        Claims claims = new OctoClaims(
                layout,
                config.chunks(),
                attempt -> String.join(
                        " ",
                        Task.commandOf(work.point(attempt.task().index(), none), attempt)
                                .pieces()));
        return new DirectoryRun(
                workspace,
                job,
                admission,
                new DirectorySource(job, none, workspace.environment(), claims),
                counts -> {});
    }

    /** The log that tells OctoRun's {@code status} of this machine. Its lines also go to {@code echo}. */
    public OctoSession session(DirectoryRun run, Consumer<String> echo) {
        OctoSession session = new OctoSession(layout, config.statusInterval(), () -> run.counts(workspace), echo);
        session.notice("Starting processing with " + gpus.size() + " GPUs and " + config.chunks() + " chunks");
        session.notice("GPU IDs: " + gpus);
        session.notice("Using lock-based chunk assignment from: " + config.locks());
        return session;
    }

    /** The user's own text goes in as parameters, where braces mean nothing. */
    private Work work() {
        String python = OsPaths.program("python", workspace.environment(), OsPaths.of("."))
                        .isPresent()
                ? "python"
                : "python3";
        Submission.findProgram(python, workspace.environment());
        List<Axis> axes = new ArrayList<>(Axis.chunks(config.chunks()));
        axes.add(new Axis("script", List.of(new Axis.Literal(config.script()))));
        List<String> command = new ArrayList<>(List.of(
                python, "{script}", "--gpu_id", "{gpu}", "--chunk_id", "{chunk}", "--total_chunks", "{chunks}"));
        for (String argument : config.arguments()) {
            if (Text.encode(argument).length >= Limits.COMMAND_BYTES) {
                throw Limits.commandTooLong("kwargs");
            }
            axes.add(new Axis("argument" + command.size(), List.of(new Axis.Literal(argument))));
            command.add("{argument" + command.size() + "}");
        }
        return new Work(new Command.Argv(command), List.of(), 1, axes, null);
    }

    private List<String> freeGpus() {
        Inventory inventory = workspace.sampler().inventory();
        List<String> free = inventory.devices().stream()
                .filter(device -> {
                    Reading.Memory memory = inventory.reading(device.key()).memory();
                    return memory != null && memory.free() > LEAST_FREE;
                })
                .map(Device::id)
                .toList();
        if (free.isEmpty()) {
            throw new UsageException("\"gpus\" is \"auto\", and "
                    + (inventory.hasDriver() ? "no GPU has over 100 MiB free" : "no GPU driver was found")
                    + "; list ids instead, like [0, 1]");
        }
        return free;
    }
}
