package dev.stoker.pool.provider;

import dev.stoker.model.StorageException;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.pool.Provider.Allocation;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Sun Grid Engine and its descendants. */
final class GridEngine implements BatchDialect {
    private static final Facts FACTS = new Facts(
            "sge",
            "Grid Engine",
            List.of("qsub", "qdel", "qstat", "qhost"),
            Set.of("-N", "-t", "-b", "-S", "-sync", "-clear", "-verify", "-help"),
            "-l gpu=1",
            "JOB_ID",
            "SGE_(?!ROOT$|CELL$|QMASTER_PORT$)\\w+|JOB_(ID|NAME|SCRIPT)|N(SLOTS|HOSTS|QUEUES)|PE(_HOSTFILE)?|QUEUE|REQUEST|RESTARTED",
            new SubmitErrors(
                    "failed receiving gdi|timeout|read error",
                    "jobs are allowed per|unable to (contact|send message)|commlib error|try again"));

    private static final Pattern JOB = Pattern.compile("(?s)<job_list\\b.*?</job_list>");
    private static final Pattern REQUESTED_TIME = Pattern.compile("<hard_request name=\"[hs]_rt\"[^>]*>([^<]*)<");
    private static final Pattern QUEUE_TIME = Pattern.compile(":[hs]_rt=(\\S+)");
    private static final Pattern ERROR = Pattern.compile("(?m)^error reason\\s+\\d+:\\s+(?:.*?\\]: )?(.*)");
    private static final Pattern MISTAKEN = Pattern.compile("(?i)invalid|unknown|does not exist|wrong");

    /** Resource maps give names such as "gpu0 gpu1" in SGE_HGR_*. Where there are none, prologs commonly set SGE_GPU. */
    private static final String FIND_GPUS = """
            for stoker_name in "${!SGE_HGR_@}" SGE_GPU; do
                [[ -z $stoker_granted && ${stoker_name,,} =~ ^sge_(hgr_(n?gpus?|gpu_card|cuda)|gpu)$ ]] || continue
                read -ra stoker_ids <<<"${!stoker_name//,/ }"
                for stoker_id in "${stoker_ids[@]}"; do
                  [[ $stoker_id =~ ^((GPU|MIG)-[[:xdigit:]]{8}-.*)$ || $stoker_id =~ ^[^0-9]*([0-9]+)$ ]] &&
                    stoker_granted+=${stoker_granted:+,}${BASH_REMATCH[1]}
                done
              done""";

    @Override
    public Facts facts() {
        return FACTS;
    }

    @Override
    public String place(BatchOptions options, Map<String, String> environment) {
        return environment.getOrDefault("SGE_ROOT", "") + "/" + environment.getOrDefault("SGE_CELL", "default");
    }

    /** In a parallel environment, the site decides whether a resource counts for the job or for each slot. */
    @Override
    public OptionalInt gpus(BatchOptions options) {
        return options.words().contains("-pe")
                ? OptionalInt.empty()
                : BatchOptions.parseCount(options.resource("(?i)n?gpus?|gpu_card|cuda"));
    }

    @Override
    public OptionalLong timeLimit(BatchOptions options) {
        return shortest(Stream.of("h_rt", "s_rt").flatMap(name -> options.resource(name).stream()));
    }

    /** Without -notify, qdel kills at once. With -w w, qsub warns of a job that no queue could ever run. */
    @Override
    public List<String> submission(BatchOptions options, String tag, String script) {
        return options.arguments(
                List.of("-N", tag, "-b", "n", "-S", "/bin/bash"),
                List.of(List.of("-notify"), List.of("-w", "w"), List.of("-j", "y"), List.of("-o", "/dev/null")),
                script);
    }

    /** Verifying also fails when nodes are down, where a real job would wait. */
    @Override
    public void rehearse(BatchCommands commands, BatchOptions options) {
        Captured result =
                commands.run("qsub", options.arguments(List.of(), List.of(), "-w", "v", "-b", "y", "/bin/true"));
        if (!result.succeeded() && MISTAKEN.matcher(result.stderr()).find()) {
            throw new UsageException(result.complaint());
        }
    }

    @Override
    public List<Allocation> list(BatchCommands commands, BatchOptions options) {
        return jobs(commands).map(GridEngine::allocation).toList();
    }

    @Override
    public String error(BatchCommands commands, String job) {
        return matches(ERROR, commands.run("qstat", List.of("-j", job)).text())
                .findFirst()
                .orElse("");
    }

    /** The shortest of the hard and soft limits of the job and of its queue. */
    @Override
    public OptionalLong grantedTime(BatchCommands commands, String job) {
        String entry = jobs(commands)
                .filter(each -> field(each, "JB_job_number").equals(job)
                        && !field(each, "queue_name").isEmpty())
                .findFirst()
                .orElseThrow(() -> new StorageException("qstat does not list job " + job + " as running"));
        String queue = commands.output("qstat", "-F", "h_rt,s_rt", "-q", field(entry, "queue_name"));
        return shortest(Stream.concat(matches(REQUESTED_TIME, entry), matches(QUEUE_TIME, queue)));
    }

    @Override
    public String findGpus() {
        return FIND_GPUS;
    }

    @Override
    public String requeue(String submit) {
        return "exit 99";
    }

    /** The plain listing cuts names short. The user and states are named, since a site's defaults may choose others. */
    private static Stream<String> jobs(BatchCommands commands) {
        String xml = commands.output("qstat", "-xml", "-r", "-s", "prs", "-u", BatchCommands.user());
        if (!xml.stripTrailing().endsWith("</job_info>")) {
            throw new StorageException("qstat -xml printed no whole list of jobs");
        }
        return JOB.matcher(xml)
                .results()
                .map(job -> job.group())
                .filter(job -> field(job, "JB_owner").equals(BatchCommands.user()));
    }

    /** A state is letters, such as "hqw" for a job that is held, queued and waiting. */
    private static Allocation allocation(String entry) {
        String letters = field(entry, "state");
        boolean pending = letters.contains("q");
        String state;
        if (letters.contains("E") && pending) {
            state = IN_ERROR;
        } else if (letters.contains("d")) {
            state = "ending";
        } else if (pending) {
            state = "pending";
        } else {
            state = letters.matches(".*[sST].*") ? "suspended" : "running";
        }
        return new Allocation(
                field(entry, "JB_name"),
                field(entry, "JB_job_number"),
                pending,
                state,
                pending && letters.contains("h") ? "held" : "");
    }

    private static String field(String entry, String name) {
        return matches(Pattern.compile("<" + name + ">([^<]*)<"), entry)
                .findFirst()
                .orElse("");
    }

    private static Stream<String> matches(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1));
    }

    private static OptionalLong shortest(Stream<String> times) {
        return times.flatMapToLong(time -> BatchOptions.parseClock(time).stream())
                .min();
    }
}
