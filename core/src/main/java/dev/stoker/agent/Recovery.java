package dev.stoker.agent;

import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.StopReason;
import dev.stoker.model.Usage;
import dev.stoker.mps.Symptoms;
import dev.stoker.process.Journal;
import dev.stoker.process.Keeper;
import dev.stoker.process.TaskProcesses;
import dev.stoker.source.Source;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;

/** Stores the results of attempts that ended while they had no agent, and leaves the others alone. */
public final class Recovery {
    private Recovery() {}

    /** Whether the attempt's keeper and all its processes are gone. */
    public static boolean hasEnded(Attempt attempt) {
        KeeperId keeper = attempt.location().keeper();
        return !Keeper.isAlive(keeper) && new TaskProcesses(keeper).members().isEmpty();
    }

    public static void settle(Source source, Path journals) {
        Map<Long, Job> jobs = source.jobs().stream().collect(Collectors.toMap(Job::id, job -> job));
        for (Attempt attempt : source.running()) {
            KeeperId keeper = attempt.location().keeper();
            Job job = jobs.get(attempt.task().job());
            if (job == null || !hasEnded(attempt)) {
                continue;
            }
            Journal journal = Journal.in(journals, keeper.mark());
            Outcome reported = journal.outcome(attempt);
            StopReason stop = attempt.stop();
            Outcome outcome = stop == null || reported instanceof Outcome.NotStarted
                    ? judge(job, attempt, reported)
                    : new Outcome.Stopped(stop);
            long now = System.currentTimeMillis();
            Ending ending = new Ending(outcome, journal.endOf(attempt, reported, now), Usage.UNKNOWN);
            source.atomically(() -> {
                source.finish(job, attempt, ending);
                return source.conclude(job, now);
            });
            source.flush();
            journal.discard();
        }
    }

    /** Only the log is left to tell of a fault under MPS. A rerun that had its GPU to itself is no victim. */
    private static Outcome judge(Job job, Attempt attempt, Outcome reported) {
        Policy policy = job.spec().policy();
        boolean mayHaveShared = job.spec().needs().packs()
                && (attempt.number() == 1 || !attempt.location().booking().isExclusive());
        return policy.has(JobSettings.MPS)
                        && mayHaveShared
                        && reported instanceof Outcome.Exited(int code)
                        && !policy.retries().successCodes().contains(code)
                        && Symptoms.showsFault(attempt.log())
                ? new Outcome.Displaced(code, Outcome.Displaced.Cause.SHARED_FAULT)
                : reported;
    }
}
