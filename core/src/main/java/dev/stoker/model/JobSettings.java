package dev.stoker.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Every setting of a job, in the order of the help. A setting's group decides who takes it and whether it is stored. */
public final class JobSettings {
    private static final List<Setting<?>> SWEEP = new ArrayList<>();
    private static final List<Setting<?>> DEVICES = new ArrayList<>();
    private static final List<Setting<?>> NEEDS = new ArrayList<>();
    private static final List<Setting<?>> POLICY = new ArrayList<>();
    private static final List<Setting<?>> SUBMISSION = new ArrayList<>();

    public static final Setting<Integer> CHUNKS =
            in(SWEEP, taskCount("chunks").help("N tasks, with {chunk} and {chunks}."));
    public static final Setting<List<String>> RANDOM = in(
            SWEEP,
            Setting.texts("random", "NAME=LAW")
                    .help(
                            "A parameter drawn from uniform(A,B), loguniform(A,B), int(A,B) or choice(A,B,C). Give --samples too."));
    public static final Setting<Integer> SAMPLES = in(
            SWEEP,
            taskCount("samples")
                    .help("Runs N distinct random points: of the grid, or drawn by --random and crossed with it."));
    public static final Setting<Boolean> SHUFFLE =
            in(SWEEP, Setting.toggle("shuffle").help("Runs the points in random order."));
    public static final Setting<String> SEED =
            in(SWEEP, Setting.text("seed", "S").help("The seed of --samples, --random and --shuffle."));

    public static final Setting<DeviceChoice> GPUS = in(
            DEVICES,
            new Setting<>("gpus", "LIST", DeviceChoice.ANY, DeviceChoice::gpus)
                    .repeatable()
                    .help("GPUs to use: 0,1,2 or 0-3 or UUIDs, as nvidia-smi numbers them."
                            + " Default: an inherited CUDA_VISIBLE_DEVICES, else all."));
    public static final Setting<DeviceChoice> IDS = in(
            DEVICES,
            new Setting<>("ids", "LIST", DeviceChoice.ANY, DeviceChoice::ids)
                    .repeatable()
                    .help("Opaque devices to use, such as A,B,C. No driver is touched."));

    /** In thousandths of a device. */
    public static final Setting<Integer> GPUS_PER_TASK = in(
            NEEDS,
            new Setting<>("gpus-per-task", "N", Needs.WHOLE, JobSettings::thousandths)
                    .letter("-g")
                    .alwaysStoredAs("thousandths")
                    .help("Devices for each task: 1 by default, 0 for CPU tasks, 0.25 for a quarter."));

    public static final Setting<Long> VRAM = in(
            NEEDS,
            new Setting<>("vram", "SIZE|auto", 0L, JobSettings::vram)
                    .alwaysStoredAs("vram")
                    .help("Shares GPUs by memory: declared, like 12G, or learned from the first tasks."));
    public static final Setting<Integer> CPUS = in(
            NEEDS, Setting.whole("cpus", 1, 8192).alwaysStoredAs("cpus").help("Pins each task to N cores of its own."));
    public static final Setting<Long> MEM = in(
            NEEDS,
            new Setting<>("mem", "SIZE", 0L, text -> Values.size("--mem", text))
                    .alwaysStoredAs("memory")
                    .help("Books host memory for each task, like 32G."));
    public static final Setting<String> GPU_MODEL = in(
            NEEDS,
            Setting.text("gpu-model", "TEXT").alwaysStoredAs("model").help("Uses only GPUs whose name contains TEXT."));
    public static final Setting<Boolean> IGNORE_OUTSIDERS =
            in(NEEDS, Setting.toggle("ignore-outsiders").help("Uses GPUs that other people's processes are on."));

    public static final Setting<Boolean> URGENT =
            in(POLICY, Setting.toggle("urgent").help("Goes ahead of colleagues too, and shows on the board."));
    public static final Setting<Integer> JOBS = in(
            POLICY,
            new Setting<>("jobs", "N", 0, text -> Values.whole("-j", text, 1, Limits.DEVICES))
                    .letter("-j")
                    .alwaysStoredAs("parallel")
                    .help("At most N tasks at once."));
    public static final Setting<Boolean> FAST = in(
            POLICY,
            Setting.toggle("fast").help("More work from each GPU: --warm --mps --vram auto, each where it works."));
    public static final Setting<Boolean> WARM = in(
            POLICY, Setting.toggle("warm").help("Forks Python tasks from an interpreter that has made their imports."));
    public static final Setting<Boolean> MPS =
            in(POLICY, Setting.toggle("mps").help("Runs tasks that share an NVIDIA GPU under a private MPS daemon."));
    public static final Setting<String> SETUP = in(
            POLICY,
            Setting.text("setup", "LINE")
                    .essential()
                    .help("A bash line to run before each task, in its shell, like 'module load cuda'."
                            + " With --pool: before each agent instead."));
    public static final Setting<String> IMAGE = in(
            POLICY,
            Setting.text("image", "REF")
                    .essential()
                    .help(
                            "Runs each task in a container of this image: a file or folder for Apptainer, or a name for Podman or Docker."));
    public static final Setting<String> RUNTIME = in(
            POLICY,
            Setting.text("runtime", "NAME")
                    .help(
                            "What runs --image: apptainer, singularity, podman or docker. Default: the first that has the image."));
    public static final Setting<List<String>> MOUNT = in(
            POLICY,
            Setting.texts("mount", "PATH[:INSIDE][:ro]")
                    .help("Shows this file or folder in the container of --image too."));
    public static final Setting<List<String>> RUNTIME_OPTION = in(
            POLICY,
            Setting.texts("runtime-option", "OPTION")
                    .help("One more argument for the runtime of --image, as in --runtime-option=--memory=32g."));
    public static final Setting<Integer> RETRIES = in(
            POLICY,
            Setting.whole("retries", 0, 1_000_000)
                    .alwaysStoredAs("retries")
                    .help("Runs a task that fails up to N more times. Default: 0."));
    public static final Setting<Long> RETRY_DELAY = in(
            POLICY,
            Setting.duration("retry-delay", Retries.NONE.delay())
                    .alwaysStoredAs("retry_delay")
                    .help("The wait before the first retry; it doubles. Default: 1s."));
    public static final Setting<Set<Integer>> SUCCESS_CODES = in(
            POLICY,
            new Setting<>("success-codes", "LIST", Retries.NONE.successCodes(), JobSettings::exitCodes)
                    .alwaysStoredAs("success_codes")
                    .help("Exit codes that count as success. Default: 0."));
    public static final Setting<Long> TIMEOUT = in(
            POLICY,
            Setting.timeLimit("timeout").alwaysStoredAs("timeout").help("Ends a task that runs this long, like 2h."));
    public static final Setting<Long> STALL = in(
            POLICY,
            Setting.timeLimit("stall")
                    .alwaysStoredAs("stall")
                    .help("Ends a task that writes no output for this long."));
    public static final Setting<Long> GRACE = in(
            POLICY,
            Setting.duration("grace", TimeLimits.NONE.grace())
                    .alwaysStoredAs("grace")
                    .help("The time from TERM to KILL. Default: 30s."));
    public static final Setting<List<String>> METRIC = in(
            POLICY,
            Setting.texts("metric", "NAME[=REGEX]")
                    .help("Records each such value that a task prints as a point of a curve."));
    public static final Setting<String> MINIMIZE =
            in(POLICY, Setting.text("minimize", "METRIC").help("The best task is the one with the lowest METRIC."));
    public static final Setting<String> MAXIMIZE =
            in(POLICY, Setting.text("maximize", "METRIC").help("The best task is the one with the highest METRIC."));
    public static final Setting<Boolean> PRUNE = in(
            POLICY,
            Setting.toggle("prune")
                    .essential()
                    .help("Stops tasks early that fall behind in the METRIC of --minimize or --maximize."));
    public static final Setting<Integer> PRUNE_AFTER = in(
            POLICY,
            new Setting<>("prune-after", "N", 1, text -> Values.whole("--prune-after", text, 1, 1_000_000_000))
                    .help("Compares tasks first at their Nth value. Default: 1."));
    public static final Setting<Integer> PRUNE_FACTOR = in(
            POLICY,
            new Setting<>("prune-factor", "N", 3, text -> Values.whole("--prune-factor", text, 2, 100))
                    .help("At each comparison, one task in N goes on, for N times as long. Default: 3."));
    public static final Setting<Boolean> FAIL_FAST =
            in(POLICY, Setting.toggle("fail-fast").help("Cancels the job when a task has failed for good."));
    public static final Setting<Boolean> PREEMPTIBLE = in(
            POLICY,
            Setting.toggle("preemptible").help("Gives way to your jobs of higher priority, and runs again later."));
    public static final Setting<Boolean> PAUSABLE = in(
            POLICY,
            Setting.toggle("pausable")
                    .help("Lends its GPUs to higher priority and to --urgent work, and goes on afterwards."));
    public static final Setting<Boolean> REPEATABLE =
            in(POLICY, Setting.toggle("repeatable").help("States that two copies of a task would do no harm."));
    public static final Setting<String> NOTIFY = in(
            POLICY,
            Setting.text("notify", "COMMAND")
                    .alwaysStoredAs("notify")
                    .help("A bash line to run when the job ends; see STOKER_OUTCOME and STOKER_SUMMARY."));
    public static final Setting<String> ON = in(
            POLICY,
            Setting.text("on", "HOST")
                    .alwaysStoredAs("host")
                    .help("In a lab's queue: only that machine runs the job."));

    public static final Setting<Boolean> RESUME = in(
            SUBMISSION,
            Setting.toggle("resume")
                    .help("Skips tasks that already succeeded in this directory, and adopts those that still run."));
    public static final Setting<String> NAME =
            in(SUBMISSION, Setting.text("name", "NAME").help("A name to call the job by."));
    public static final Setting<Integer> PRIORITY = in(
            SUBMISSION,
            Setting.whole("priority", -Limits.PRIORITY, Limits.PRIORITY)
                    .help("Among your own jobs, higher goes first. Default: 0."));
    public static final Setting<List<String>> AFTER = in(
            SUBMISSION,
            jobs("after").help("Starts when JOB, or a task like 12.3, has succeeded, and is skipped if it does not."));
    public static final Setting<List<String>> AFTER_ANY =
            in(SUBMISSION, jobs("after-any").help("Starts when JOB, or a task, has ended in any way."));
    public static final Setting<String> AFTER_EACH = in(
            SUBMISSION,
            Setting.text("after-each", "JOB")
                    .help("A task for each of JOB's, with its parameters, which starts when that one has succeeded."));
    public static final Setting<Boolean> SNAPSHOT =
            in(SUBMISSION, Setting.toggle("snapshot").help("Runs in a frozen copy of the git work tree."));

    private JobSettings() {}

    /** What {@code run}, {@code submit} and the HTTP API take. */
    public static List<Setting<?>> all() {
        return Stream.of(SWEEP, changeable(), SUBMISSION).flatMap(List::stream).toList();
    }

    /** What {@code retry} takes. */
    public static List<Setting<?>> changeable() {
        return Stream.of(DEVICES, NEEDS, POLICY).flatMap(List::stream).toList();
    }

    /** What {@code exec} takes. */
    public static List<Setting<?>> ofOneProgram() {
        return Stream.of(DEVICES, NEEDS, List.<Setting<?>>of(URGENT))
                .flatMap(List::stream)
                .toList();
    }

    public static List<Setting<?>> devices() {
        return Collections.unmodifiableList(DEVICES);
    }

    /** What a job's {@link Needs} store. */
    public static List<Setting<?>> needs() {
        return Collections.unmodifiableList(NEEDS);
    }

    /** What a job's {@link Policy} stores. */
    public static List<Setting<?>> policy() {
        return Collections.unmodifiableList(POLICY);
    }

    private static <T> Setting<T> in(List<Setting<?>> group, Setting<T> setting) {
        group.add(setting);
        return setting;
    }

    private static Setting<Integer> taskCount(String name) {
        return new Setting<>(name, "N", 0, text -> Values.taskCount("--" + name, text));
    }

    private static Setting<List<String>> jobs(String name) {
        return new Setting<List<String>>(name, "JOB", List.of(), text -> List.of(text.split(",", 0))).repeatable();
    }

    private static Integer thousandths(String text) {
        return Values.named("-g", () -> Needs.parseThousandths(text));
    }

    private static Long vram(String text) {
        return text.equals("auto") ? Needs.AUTO_VRAM : Values.size("--vram", text);
    }

    private static Set<Integer> exitCodes(String text) {
        return Stream.of(text.split(",", -1))
                .map(code -> Values.whole("--success-codes", code.strip(), 0, 255))
                .collect(Collectors.toUnmodifiableSet());
    }
}
