package dev.stoker.cli;

import dev.stoker.model.Limits;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.os.Self;
import dev.stoker.service.PoolRequest;
import dev.stoker.service.PoolSite;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a pool gets its machines and how long it keeps them, for a job's pool and a queue's alike. */
final class SiteOptions {
    private static final List<String> KINDS = List.of("slurm", "ray", "ssh", "ec2", "script");

    @Option(
            names = "--max-agents",
            paramLabel = "N",
            description = "At most N allocations, pending or running. Default: 4, or all the hosts; ec2 requires it.")
    @Nullable
    String mostAgents;

    @Option(names = "--linger", paramLabel = "TIME", description = "How long an agent without work stays. Default: 5m.")
    @Nullable
    String linger;

    @Option(
            names = "--setup",
            paramLabel = "LINE",
            description = "A bash line to run before each agent, like 'module load cuda'.")
    @Nullable
    String setup;

    @Option(
            names = "--cut-off",
            paramLabel = "TIME",
            description =
                    "An agent that cannot reach its tasks' source for this long ends. Default: 30m on ec2 and script, else never.")
    @Nullable
    String cutOff;

    @Option(
            names = "--gpus-per-agent",
            paramLabel = "N",
            description =
                    "ray: the GPUs that each agent asks for. ssh, ec2, script: those that a machine is expected to have.")
    @Nullable
    String gpus;

    @Option(
            names = "--start-within",
            paramLabel = "TIME",
            description = "ec2, script: gives back a machine that has no agent by then. Default: 20m.")
    @Nullable
    String startWithin;

    @Option(
            names = "--sbatch",
            parameterConsumer = ForeignOptions.class,
            paramLabel = "OPTIONS",
            description = "slurm: options for sbatch, like '--gres=gpu:1 -t 4:00:00'.")
    String sbatch = "";

    @Option(
            names = "--template",
            paramLabel = "FILE",
            description = "slurm: an sbatch script with {cmd} where the agent runs.")
    @Nullable
    String template;

    @Option(
            names = "--max-user-jobs",
            paramLabel = "N",
            description = "slurm: submits only while you have fewer than N jobs in all.")
    @Nullable
    String mostUserJobs;

    @Option(
            names = "--ray-address",
            paramLabel = "URL",
            description = "ray: the dashboard. Default: RAY_ADDRESS if that is a URL, else port 8265 here.")
    @Nullable
    String rayAddress;

    @Option(
            names = "--hosts",
            paramLabel = "HOST",
            split = ",",
            description = "ssh: the machines, as ssh knows them, best first.")
    List<String> hosts = new ArrayList<>();

    @Option(
            names = "--ssh",
            parameterConsumer = ForeignOptions.class,
            paramLabel = "OPTIONS",
            description = "ssh: options for ssh, like '-J gateway'.")
    String ssh = "";

    @Option(
            names = "--launch-template",
            paramLabel = "NAME",
            description = "ec2: the launch template, as NAME or ID, with :VERSION if need be.")
    @Nullable
    String launchTemplate;

    @Option(names = "--spot", description = "ec2: uses spot instances.")
    boolean spot;

    @Option(
            names = "--run-as",
            paramLabel = "USER",
            description = "ec2: who runs the agent. Default: root, or your uid for a shared directory.")
    @Nullable
    String user;

    @Option(
            names = "--aws",
            parameterConsumer = ForeignOptions.class,
            paramLabel = "OPTIONS",
            description = "ec2: options for aws, like '--profile lab --region eu-west-1'.")
    String aws = "";

    @Option(
            names = "--start",
            paramLabel = "LINE",
            description = "script: runs the bash line in STOKER_AGENT on a new machine named STOKER_TAG.")
    @Nullable
    String start;

    @Option(names = "--list", paramLabel = "LINE", description = "script: prints the tags of the machines that exist.")
    @Nullable
    String list;

    @Option(names = "--stop", paramLabel = "LINE", description = "script: ends the machine named STOKER_TAG.")
    @Nullable
    String stop;

    @Option(
            names = "--script",
            paramLabel = "FILE",
            description = "script: a program that takes start, list or stop, in place of the three.")
    @Nullable
    String script;

    /** One of these options, whether it was given, and the kinds of pool that take it. */
    private record Use(String option, boolean given, List<String> kinds) {
        Use(String option, boolean given, String... kinds) {
            this(option, given, List.of(kinds));
        }
    }

    /** For a command without a pool. */
    void requireNone() {
        uses().filter(Use::given).forEach(use -> {
            throw new UsageException(
                    use.option + " goes with --pool" + (use.kinds.size() == 1 ? " " + use.kinds.getFirst() : ""));
        });
    }

    PoolRequest request(String kind, int mostHandBacks) {
        if (!KINDS.contains(kind)) {
            throw new UsageException("there is no pool of the kind " + Shell.quote(kind) + "; the kinds are "
                    + String.join(", ", KINDS));
        }
        uses().filter(use -> use.given && !use.kinds.contains(kind)).forEach(use -> {
            throw new UsageException(
                    use.option + " is for a pool of the kind " + String.join(" or ", use.kinds) + ", not " + kind);
        });
        PoolSite site = site(kind);
        return new PoolRequest(
                site,
                mostAgents == null ? site.usualAgents() : Values.whole("--max-agents", mostAgents, 1, 10_000),
                mostUserJobs == null
                        ? PoolRequest.NO_LIMIT
                        : Values.whole("--max-user-jobs", mostUserJobs, 1, 1_000_000),
                gpus == null ? PoolRequest.UNSTATED : Values.whole("--gpus-per-agent", gpus, 0, Limits.DEVICES),
                text(setup),
                startWithin == null
                        ? PoolRequest.USUAL_START_WITHIN
                        : Values.positiveDuration("--start-within", startWithin),
                new PoolRequest.Stay(
                        linger == null ? PoolRequest.Stay.DEFAULT.linger() : Values.duration("--linger", linger),
                        cutOff == null ? site.usualCutOff() : Values.positiveDuration("--cut-off", cutOff),
                        PoolRequest.NO_LIMIT,
                        mostHandBacks));
    }

    private PoolSite site(String kind) {
        return switch (kind) {
            case "slurm" -> PoolSite.Slurm.of(sbatch, template);
            case "ray" -> PoolSite.Ray.at(rayAddress, Self.environment());
            case "ssh" -> PoolSite.Ssh.of(hosts, ssh);
            case "ec2" -> PoolSite.Ec2.of(text(launchTemplate), spot, text(user), aws);
            default -> PoolSite.Script.of(text(start), text(list), text(stop), script);
        };
    }

    private static String text(@Nullable String value) {
        return Objects.requireNonNullElse(value, "");
    }

    private Stream<Use> uses() {
        return Stream.of(
                new Use("--max-agents", mostAgents != null, KINDS),
                new Use("--linger", linger != null, KINDS),
                new Use("--setup", setup != null, KINDS),
                new Use("--cut-off", cutOff != null, KINDS),
                new Use("--gpus-per-agent", gpus != null, "ray", "ssh", "ec2", "script"),
                new Use("--start-within", startWithin != null, "ec2", "script"),
                new Use("--sbatch", !sbatch.isEmpty(), "slurm"),
                new Use("--template", template != null, "slurm"),
                new Use("--max-user-jobs", mostUserJobs != null, "slurm"),
                new Use("--ray-address", rayAddress != null, "ray"),
                new Use("--hosts", !hosts.isEmpty(), "ssh"),
                new Use("--ssh", !ssh.isEmpty(), "ssh"),
                new Use("--launch-template", launchTemplate != null, "ec2"),
                new Use("--spot", spot, "ec2"),
                new Use("--run-as", user != null, "ec2"),
                new Use("--aws", !aws.isEmpty(), "ec2"),
                new Use("--start", start != null, "script"),
                new Use("--list", list != null, "script"),
                new Use("--stop", stop != null, "script"),
                new Use("--script", script != null, "script"));
    }
}
