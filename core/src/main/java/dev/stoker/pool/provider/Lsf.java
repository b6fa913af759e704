package dev.stoker.pool.provider;

import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import dev.stoker.pool.Provider.Allocation;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** IBM Spectrum LSF 10.1. */
final class Lsf implements BatchDialect {
    private static final Facts FACTS = new Facts(
            "lsf",
            "LSF",
            List.of("bsub", "bkill", "bjobs"),
            Set.of("-J", "-K", "-I", "-Ip", "-Is", "-IS", "-ISp", "-ISs", "-IX", "-pack"),
            "-gpu num=1",
            "LSB_JOBID",
            "LSB_\\w+|LSF_\\w+|LS_(JOBPID|SUBCWD|EXEC\\w+)|CUDA_VISIBLE_DEVICES\\w+",
            new SubmitErrors(
                    "timed? ?out|failed in an LSF library call",
                    "threshold reached|LSF is down|not responding|cannot connect|please wait|try (again )?later"));

    private static final String REQUEUE_CODE = "99";
    private static final Pattern NO_JOBS = Pattern.compile("No (unfinished )?job found");
    private static final Pattern GPUS = Pattern.compile("(?:.*:)?num=(\\d+)(?:/host)?(?::.*)?");

    /** In minutes, perhaps with the host by whose speed they are measured. */
    private static final Pattern RUN_LIMIT = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?)(?:/\\S+)?");

    @Override
    public Facts facts() {
        return FACTS;
    }

    /** By default the commands try for ever at a submit limit or in an outage, and a site may choose the form of times. */
    @Override
    public Map<String, String> settings() {
        return Map.of("LSB_NTRIES", "1", "LSB_HMS_TIME_FORMAT", "N");
    }

    @Override
    public String place(BatchOptions options, Map<String, String> environment) {
        return environment.getOrDefault("LSF_ENVDIR", "");
    }

    @Override
    public OptionalInt gpus(BatchOptions options) {
        return BatchOptions.parseCount(options.value("-gpu")
                .map(GPUS::matcher)
                .filter(Matcher::matches)
                .map(request -> request.group(1)));
    }

    /** -W takes {@code [hours:]minutes}. */
    @Override
    public OptionalLong timeLimit(BatchOptions options) {
        return BatchOptions.parseClock(options.value("-W").orElse("").replaceFirst("/.*", "") + ":0");
    }

    /** Without -o, LSF mails each job's output. A shell reads the command. */
    @Override
    public List<String> submission(BatchOptions options, String tag, String script) {
        return options.arguments(
                List.of("-J", tag),
                List.of(List.of("-Q", REQUEUE_CODE), List.of("-o", "/dev/null")),
                "/bin/bash " + Shell.quote(script));
    }

    @Override
    public List<Allocation> list(BatchCommands commands, BatchOptions options) {
        Captured result = commands.run(
                "bjobs",
                List.of(
                        "-u",
                        BatchCommands.user(),
                        "-noheader",
                        "-o",
                        "jobid stat job_name pend_reason delimiter='|'"));
        List<String[]> rows = result.text()
                .lines()
                .map(line -> line.split("\\|", 4))
                .filter(row -> row.length == 4 && row[0].matches("\\d+"))
                .toList();
        String said = result.stderr() + result.text();
        // Depending on the release, having no jobs is an error or not.
        boolean known = rows.isEmpty()
                ? NO_JOBS.matcher(said).find() || (result.succeeded() && said.isBlank())
                : result.succeeded();
        if (!known) {
            throw new StorageException(result.complaint());
        }
        return rows.stream()
                .filter(row -> !row[1].matches("DONE|EXIT"))
                .map(Lsf::allocation)
                .toList();
    }

    @Override
    public OptionalLong grantedTime(BatchCommands commands, String job) {
        String text =
                commands.output("bjobs", "-noheader", "-o", "runtimelimit", job).strip();
        Matcher minutes = RUN_LIMIT.matcher(text);
        if (minutes.matches()) {
            return LongStream.of(Math.round(Double.parseDouble(minutes.group(1)) * Units.MINUTE))
                    .filter(limit -> limit > 0)
                    .findFirst();
        }
        if (!text.equals("-")) {
            throw new StorageException("bjobs gives no run limit for job " + job);
        }
        return OptionalLong.empty();
    }

    @Override
    public String requeue(String submit) {
        return "exit " + REQUEUE_CODE;
    }

    private static Allocation allocation(String[] row) {
        String state = switch (row[1]) {
            case "PEND", "PSUSP", "WAIT", "PROV" -> "pending";
            case "USUSP", "SSUSP" -> "suspended";
            case "UNKWN", "ZOMBI" -> Allocation.UNREACHABLE;
            default -> "running";
        };
        boolean pending = state.equals("pending");
        return new Allocation(row[2], row[0], pending, state, pending && !row[3].equals("-") ? row[3].strip() : "");
    }
}
