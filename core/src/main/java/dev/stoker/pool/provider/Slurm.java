package dev.stoker.pool.provider;

import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.pool.BatchSystem;
import dev.stoker.pool.Launch;
import dev.stoker.source.directory.SharedFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Slurm, through the user's own {@code sbatch}, {@code squeue}, {@code scancel} and {@code scontrol}. */
final class Slurm implements BatchSystem {

    /** sbatch itself tries for two minutes when the controller's queue is full. */
    private static final long SBATCH_DEADLINE = 150 * Units.SECOND;

    private static final long DEADLINE = 30 * Units.SECOND;
    private static final int MOST_NODES = 65_536;
    private static final Pattern CLUSTER = Pattern.compile("(?m)^ClusterName\\s*=\\s*(\\S+)");
    private static final SubmitErrors ERRORS = new SubmitErrors(
            "timed out|zero bytes|receive failure|unexpected (missing socket|message)",
            "Submit\\w*Limit|MaxJobs|temporarily|unable to contact|standby mode|try again");

    /** Errors in the options. {@code sbatch --test-only} also fails when nodes are down, where a real job would wait. */
    private static final Pattern MISTAKEN = Pattern.compile("(?i)invalid|unrecognized");

    private final Map<String, String> environment;
    private final SbatchOptions options;
    private final Launch launch;
    private final Path files;

    /** {@code files} is a folder that the nodes share, for scripts and logs. */
    Slurm(Map<String, String> environment, SbatchOptions options, Launch launch, Path files) {
        this.environment = new LinkedHashMap<>(environment);
        // An agent would take the login node's GPU mask for its own, and the user's squeue defaults could hide jobs.
        this.environment
                .keySet()
                .removeIf(name -> name.endsWith("_VISIBLE_DEVICES") || name.matches("(SQUEUE|SCANCEL)_.*"));
        // If this runs under srun, the batch script would take itself for a job step.
        this.environment.remove("SLURM_STEP_ID");
        this.options = options;
        this.launch = launch;
        this.files = files;
    }

    /** For all but starting allocations. */
    Slurm(Map<String, String> environment, SbatchOptions options) {
        this(environment, options, Launch.NONE, Path.of("/"));
    }

    @Override
    public Start start(String tag, int number) {
        Path log = new AllocationOutput(files, tag).file();
        SlurmScripts scripts = writeScripts(Integer.toString(number), number);
        List<String> arguments = new ArrayList<>(List.of("--parsable", "--requeue", "--open-mode=append"));
        if (options.value("--output", "-o").isEmpty()) {
            arguments.add("--output=" + OsPaths.text(log).replace("%", "%%"));
        }
        arguments.addAll(options.words());
        arguments.addAll(List.of("--job-name=" + tag, OsPaths.text(scripts.batch())));
        Start start = ERRORS.judge(run("sbatch", arguments, SBATCH_DEADLINE));
        if (start instanceof Start.Later || start instanceof Start.Refused) {
            scripts.discard();
        }
        return start;
    }

    @Override
    public void rehearse() {
        SlurmScripts scripts = writeScripts("trial-" + UUID.randomUUID(), 0);
        List<String> arguments = new ArrayList<>(List.of("--test-only"));
        arguments.addAll(options.words());
        arguments.add(OsPaths.text(scripts.batch()));
        Captured result = run("sbatch", arguments, DEADLINE);
        scripts.discard();
        if (!result.succeeded() && MISTAKEN.matcher(result.stderr()).find()) {
            throw new UsageException(result.complaint());
        }
    }

    @Override
    public List<Allocation> list() {
        Captured result = run(
                "squeue",
                onClusters("--noheader", "--all", "--array", "--user=" + Self.uid(), "--format=%i|%T|%r|%j"),
                DEADLINE);
        if (!result.succeeded()) {
            throw new StorageException(result.complaint());
        }
        return result.text()
                .lines()
                .map(line -> line.split("\\|", 4))
                .filter(fields -> fields.length == 4)
                .map(fields -> new Allocation(
                        fields[3],
                        fields[0],
                        fields[1].equals("PENDING"),
                        fields[1].toLowerCase(Locale.ROOT),
                        fields[2].equals("None") ? "" : fields[2]))
                .sorted(Comparator.<Allocation>comparingInt(
                                allocation -> allocation.id().length())
                        .thenComparing(Allocation::id))
                .toList();
    }

    @Override
    public boolean stop(String tag, boolean onlyIfPending) {
        List<String> arguments = onClusters("--user=" + Self.uid(), "--name=" + tag);
        if (onlyIfPending) {
            arguments.add("--state=PENDING");
        }
        return run("scancel", arguments, DEADLINE).succeeded();
    }

    @Override
    public String title() {
        return "Slurm";
    }

    /**
     * Only squeue answers without regard to this node's clock, so it comes first. A node or a container may lack it, and
     * Slurm before 23.02 sets no end time in the environment.
     */
    @Override
    public OptionalLong timeLeft() {
        String job = environment.get("SLURM_JOB_ID");
        OptionalLong byVariables = timeLeftByVariables(System.currentTimeMillis());
        if (job == null || OsPaths.program("squeue", environment, Path.of("/")).isEmpty()) {
            return byVariables.isPresent() ? byVariables : options.timeLimit();
        }
        // The job is on this node's cluster, whichever others the submitter named.
        Map<String, String> local = new LinkedHashMap<>(environment);
        local.remove("SLURM_CLUSTERS");
        Captured result =
                Captured.run(List.of(program("squeue"), "--noheader", "--jobs=" + job, "--format=%L"), local, DEADLINE);
        if (!result.succeeded() && byVariables.isEmpty()) {
            throw new StorageException(result.complaint());
        }
        return result.succeeded() ? SbatchOptions.parseTime(result.text()) : byVariables;
    }

    /** However far this node's clock is behind the controller's, the answer is at most the allocation's length. */
    OptionalLong timeLeftByVariables(long now) {
        long start = Math.max(now, number("SLURM_JOB_START_TIME").orElse(0) * Units.SECOND);
        return number("SLURM_JOB_END_TIME").stream()
                .map(end -> Math.max(0, end * Units.SECOND - start))
                .findFirst();
    }

    @Override
    public int nodes() {
        return Math.clamp(number("SLURM_JOB_NUM_NODES").orElse(1), 1, MOST_NODES);
    }

    @Override
    public boolean mayRunSeveralAgents() {
        return true;
    }

    /** Slurm ends all of a job's processes with it. The agent must be silent too, in case squeue hides a running job. */
    @Override
    public boolean provesDeath(String tag, boolean silent) {
        return silent;
    }

    @Override
    public String log(String tag) {
        return new AllocationOutput(files, tag).tail();
    }

    /** The clusters that the options name, or else the one that the commands talk to by default. */
    String cluster() {
        requireInstalled();
        if (!options.clusters().isEmpty()) {
            return options.clusters();
        }
        Captured result = run("scontrol", List.of("show", "config"), DEADLINE);
        return CLUSTER.matcher(result.text())
                .results()
                .findFirst()
                .orElseThrow(() -> new StorageException("Slurm does not answer: " + result.complaint()))
                .group(1);
    }

    void requireInstalled() {
        program("sbatch");
    }

    private SlurmScripts writeScripts(String name, int number) {
        SlurmScripts scripts = new SlurmScripts(SharedFiles.folder(files), name);
        String programs = program("sbatch").replaceFirst("/[^/]*$", "");
        scripts.write(options, launch, number, programs, ERRORS.noAnswer() + "|" + ERRORS.passing());
        return scripts;
    }

    /** Sends squeue or scancel to the clusters to which sbatch sends the allocations. */
    private List<String> onClusters(String... arguments) {
        List<String> all = new ArrayList<>(List.of(arguments));
        if (!options.clusters().isEmpty()) {
            all.add("--clusters=" + options.clusters());
        }
        return all;
    }

    private OptionalLong number(String variable) {
        String text = environment.getOrDefault(variable, "");
        return text.matches("\\d{1,12}") ? OptionalLong.of(Long.parseLong(text)) : OptionalLong.empty();
    }

    private Captured run(String name, List<String> arguments, long deadline) {
        return Captured.run(
                Stream.concat(Stream.of(program(name)), arguments.stream()).toList(), environment, deadline);
    }

    private String program(String name) {
        return OsPaths.program(name, environment, Path.of("/"))
                .map(OsPaths::text)
                .orElseThrow(() ->
                        new UsageException(name + " is not on the PATH; run this on a login node of the cluster"));
    }
}
