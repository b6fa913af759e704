package dev.stoker.pool.provider;

import dev.stoker.model.StorageException;
import dev.stoker.os.Captured;
import dev.stoker.pool.Provider.Allocation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** OpenPBS and PBS Professional. */
final class Pbs implements BatchDialect {
    private static final Facts FACTS = new Facts(
            "pbs",
            "PBS",
            List.of("qsub", "qdel", "qstat", "qselect", "pbsnodes"),
            Set.of("-N", "-J", "-I", "-X", "--", "block=true", "-Wblock=true"),
            "-l select=1:ngpus=1",
            "PBS_JOBID",
            "PBS_(O_\\w+|JOB\\w+|ARRAY_\\w+|NODEFILE|NODENUM|TASKNUM|QUEUE|ENVIRONMENT|MOMPORT)|NCPUS",
            new SubmitErrors(
                    "end of file|protocol error|timed out|submitting job",
                    "would exceed|maximum number of jobs|cannot connect|try again"));

    private static final Pattern ENDED = Pattern.compile("Unknown Job Id|Job has finished");
    private static final Pattern FIRST_CHUNKS_GPUS =
            Pattern.compile("(?:1:|(?!\\d))(?:[^+]*:)?ngpus=(\\d+)(?::[^+]*)?");

    @Override
    public Facts facts() {
        return FACTS;
    }

    @Override
    public String place(BatchOptions options, Map<String, String> environment) {
        return server(options)
                .orElse(environment.getOrDefault("PBS_DEFAULT", environment.getOrDefault("PBS_SERVER", "")));
    }

    /** Several chunks may or may not be placed on one node. */
    @Override
    public OptionalInt gpus(BatchOptions options) {
        return BatchOptions.parseCount(options.resource("ngpus")
                .or(() -> options.resource("select")
                        .map(FIRST_CHUNKS_GPUS::matcher)
                        .filter(Matcher::matches)
                        .map(chunk -> chunk.group(1))));
    }

    @Override
    public OptionalLong timeLimit(BatchOptions options) {
        return BatchOptions.parseClock(options.resource("walltime").orElse(""));
    }

    /** PBS runs a script from a login shell, which TERM would end at once, and the job with it. It runs a command directly. */
    @Override
    public List<String> submission(BatchOptions options, String tag, String script) {
        return options.arguments(
                List.of("-N", tag),
                List.of(List.of("-j", "oe"), List.of("-o", "/dev/null"), List.of("-m", "n")),
                "--",
                "/bin/bash",
                script);
    }

    /** Only the full form of qstat shows whole names, and that cannot select a user. */
    @Override
    public List<Allocation> list(BatchCommands commands, BatchOptions options) {
        List<String> selection = new ArrayList<>(List.of("-u", BatchCommands.user()));
        server(options).ifPresent(server -> selection.addAll(List.of("-q", server)));
        Captured ids = commands.run("qselect", selection);
        // It exits with the error's number, of which the low byte can be 0.
        if (!ids.succeeded() || ids.stderr().contains("qselect:")) {
            throw new StorageException(ids.complaint());
        }
        List<String> jobs = ids.text()
                .lines()
                .filter(id -> !id.isBlank())
                .map(id -> id.strip() + server(options).orElse(""))
                .toList();
        return attributes(commands, jobs).stream()
                .flatMap(job -> allocation(job).stream())
                .toList();
    }

    @Override
    public OptionalLong grantedTime(BatchCommands commands, String job) {
        return BatchOptions.parseClock(attributes(commands, List.of(job)).stream()
                .findFirst()
                .orElseThrow(() -> new StorageException("qstat does not list job " + job))
                .getOrDefault("Resource_List.walltime", ""));
    }

    /** Only operators may use qrerun. */
    @Override
    public String requeue(String submit) {
        return submit + " && exit 0";
    }

    /** The part of {@code -q queue@server} from the at sign on. */
    private static Optional<String> server(BatchOptions options) {
        return options.value("-q")
                .filter(queue -> queue.contains("@"))
                .map(queue -> queue.substring(queue.indexOf('@')));
    }

    /** Leaves out the jobs that have ended, for which qstat fails. */
    private static List<Map<String, String>> attributes(BatchCommands commands, List<String> ids) {
        if (ids.isEmpty()) {
            return List.of();
        }
        Captured result = commands.run(
                "qstat", Stream.concat(Stream.of("-f"), ids.stream()).toList());
        boolean onlyEnded = result.code() != Captured.TIMED_OUT
                && !result.stderr().isBlank()
                && result.stderr().strip().lines().allMatch(ENDED.asPredicate());
        if (!onlyEnded && (!result.succeeded() || result.stderr().contains("qstat:"))) {
            throw new StorageException(result.complaint());
        }
        List<Map<String, String>> jobs = new ArrayList<>();
        // A long value goes on after a line break and a tab.
        for (String line : result.text().replace("\n\t", "").lines().toList()) {
            String[] attribute = line.strip().split(" = ", 2);
            if (line.startsWith("Job Id:")) {
                jobs.add(new HashMap<>(
                        Map.of("id", line.substring("Job Id:".length()).strip())));
            } else if (attribute.length == 2 && !jobs.isEmpty()) {
                jobs.getLast().putIfAbsent(attribute[0], attribute[1]);
            }
        }
        return jobs;
    }

    private static Optional<Allocation> allocation(Map<String, String> job) {
        String state = switch (job.getOrDefault("job_state", "")) {
            case "F", "X", "C" -> "";
            case "Q", "H", "W", "T" -> "pending";
            case "S", "U" -> "suspended";
            case "E" -> "ending";
            default -> "running";
        };
        boolean pending = state.equals("pending");
        return state.isEmpty()
                ? Optional.empty()
                : Optional.of(new Allocation(
                        job.getOrDefault("Job_Name", ""),
                        job.getOrDefault("id", ""),
                        pending,
                        state,
                        pending ? job.getOrDefault("comment", "") : ""));
    }
}
