package dev.stoker.pool.provider;

import dev.stoker.model.Placeholders;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.pool.BatchSystem;
import dev.stoker.pool.Launch;
import dev.stoker.process.LogTail;
import dev.stoker.source.directory.SharedFiles;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Slurm, through the user's own {@code sbatch}, {@code squeue}, {@code scancel} and {@code scontrol}. */
final class Slurm implements BatchSystem {

    /** sbatch itself tries for two minutes when the controller's queue is full. */
    private static final long SBATCH_DEADLINE = 150 * Units.SECOND;

    private static final long DEADLINE = 30 * Units.SECOND;
    private static final Pattern HEADER = Pattern.compile("(?:[ \\t]*+(?:#.*+)?\n)*+");
    private static final Pattern CLUSTER = Pattern.compile("(?m)^ClusterName\\s*=\\s*(\\S+)");
    private static final Pattern NO_ANSWER =
            Pattern.compile("(?i)timed out|zero bytes|receive failure|unexpected (missing socket|message)");
    private static final Pattern PASSING =
            Pattern.compile("(?i)Submit\\w*Limit|MaxJobs|temporarily|unable to contact|standby mode|try again");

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
        this.options = options;
        this.launch = launch;
        this.files = files;
    }

    /** For all but starting allocations. */
    Slurm(Map<String, String> environment) {
        this(environment, new SbatchOptions(List.of(), SbatchOptions.DEFAULT_TEMPLATE), Launch.NONE, Path.of("/"));
    }

    @Override
    public Start start(String tag, int number) {
        Path log = logFile(tag);
        Path script = files.resolve(number + ".sh");
        SharedFiles.create(script, script(number));
        List<String> arguments = new ArrayList<>(List.of("--parsable", "--requeue", "--open-mode=append"));
        if (options.value("--output", "-o").isEmpty()) {
            arguments.add("--output=" + OsPaths.text(log).replace("%", "%%"));
        }
        arguments.addAll(options.words());
        arguments.addAll(List.of("--job-name=" + tag, OsPaths.text(script)));
        Captured result = run("sbatch", arguments, SBATCH_DEADLINE);
        if (result.succeeded()) {
            return new Start.Accepted();
        }
        Disk.discard(script);
        if (isUnanswered(result)) {
            return new Start.Unknown(result.complaint());
        }
        return PASSING.matcher(result.stderr()).find()
                ? new Start.Later(result.complaint())
                : new Start.Refused(result.complaint());
    }

    @Override
    public void rehearse() {
        Path script = files.resolve("trial-" + UUID.randomUUID() + ".sh");
        SharedFiles.create(script, script(0));
        List<String> arguments = new ArrayList<>(List.of("--test-only"));
        arguments.addAll(options.words());
        arguments.add(OsPaths.text(script));
        Captured result = run("sbatch", arguments, DEADLINE);
        Disk.discard(script);
        if (!result.succeeded() && MISTAKEN.matcher(result.stderr()).find()) {
            throw new UsageException(result.complaint());
        }
    }

    @Override
    public List<Allocation> list() {
        Captured result = run(
                "squeue",
                List.of("--noheader", "--all", "--array", "--user=" + Self.uid(), "--format=%i|%T|%r|%j"),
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
        List<String> arguments = new ArrayList<>(List.of("--user=" + Self.uid(), "--name=" + tag));
        if (onlyIfPending) {
            arguments.add("--state=PENDING");
        }
        return run("scancel", arguments, DEADLINE).succeeded();
    }

    @Override
    public String title() {
        return "Slurm";
    }

    @Override
    public OptionalLong timeLeft() {
        Captured result = run("squeue", List.of("--noheader", "--jobs=" + ownJob(), "--format=%L"), DEADLINE);
        if (!result.succeeded()) {
            throw new StorageException(result.complaint());
        }
        return SbatchOptions.parseTime(result.text());
    }

    /** Unlike a new sbatch, this works at the submit limit too. */
    @Override
    public Optional<String> requeue() {
        Captured result = run("scontrol", List.of("requeue", ownJob()), DEADLINE);
        if (!result.succeeded()
                && (isUnanswered(result) || PASSING.matcher(result.stderr()).find())) {
            throw new StorageException(result.complaint());
        }
        return result.succeeded() ? Optional.empty() : Optional.of(result.complaint());
    }

    /** Slurm ends all of a job's processes with it. The agent must be silent too, in case squeue hides a running job. */
    @Override
    public boolean provesDeath(String tag, boolean silent) {
        return silent;
    }

    @Override
    public String log(String tag) {
        return String.join("\n", LogTail.lines(OsPaths.text(logFile(tag)), 20));
    }

    /** The name of the cluster that the commands talk to. */
    String cluster() {
        requireInstalled();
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

    private Path logFile(String tag) {
        return files.resolve(tag.substring(tag.lastIndexOf('-') + 1) + ".log");
    }

    private String script(int number) {
        String time = LocalDateTime.now(ZoneId.systemDefault())
                .format(DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss", Locale.ROOT));
        // Templates written for Python's format double the braces of the shell's variables.
        String template = options.template().replaceAll("\\$\\{(\\{[^{}]*})}", "\\$$1");
        // If the batch shell died of TERM, Slurm would kill the rest at once. Directives must stay ahead of any
        // command.
        Matcher header = HEADER.matcher(template);
        int body = header.lookingAt() ? header.end() : 0;
        return Placeholders.fill(
                template.substring(0, body) + "trap : TERM\n" + template.substring(body),
                Map.of("cmd", launch.line(number), "time", time, "job_index", Integer.toString(number)));
    }

    private static boolean isUnanswered(Captured result) {
        return result.code() == Captured.TIMED_OUT
                || NO_ANSWER.matcher(result.stderr()).find();
    }

    private String ownJob() {
        String id = environment.get("SLURM_JOB_ID");
        if (id == null) {
            throw new UsageException("this is not inside a Slurm allocation");
        }
        return id;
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
