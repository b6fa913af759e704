package dev.stoker.agent;

import dev.stoker.container.Guard;
import dev.stoker.metric.MetricReader;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.mps.Symptoms;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.os.WallClock;
import dev.stoker.process.Journal;
import dev.stoker.process.Keeper;
import dev.stoker.process.LogFile;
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
        return !Keeper.isAlive(keeper)
                && !Guard.isAlive(keeper)
                && new TaskProcesses(keeper).members().isEmpty();
    }

    public static void settle(Source source, Path journals) {
        Map<Long, Job> jobs = source.jobs().stream().collect(Collectors.toMap(Job::id, job -> job));
        WallClock clock = new WallClock();
        for (Attempt stored : source.running()) {
            Attempt attempt = redated(stored, journals, clock);
            KeeperId keeper = attempt.location().keeper();
            Job job = jobs.get(attempt.task().job());
            if (job == null || !hasEnded(attempt)) {
                continue;
            }
            Journal journal = Journal.in(journals, keeper.mark());
            Outcome reported = journal.outcome(attempt);
            StopReason stop = attempt.stop();
            Outcome outcome = attempt.pause()
                    .judge(
                            stop == null || reported instanceof Outcome.NotStarted
                                    ? judge(job, attempt, reported)
                                    : new Outcome.Stopped(stop),
                            job.spec().policy().retries());
            long now = clock.now();
            Ending ending = new Ending(outcome, journal.endOf(attempt, reported, now), Usage.UNKNOWN);
            MetricReader.Report report = report(job, attempt);
            source.atomically(() -> {
                source.followClock(clock.origin());
                if (!(outcome instanceof Outcome.NotStarted)) {
                    TaskState verdict = outcome.verdict(job.spec().policy().retries());
                    TaskMetrics metrics = new Pruner(source).record(job, attempt, report.metrics(), verdict);
                    source.saveMetrics(attempt.ended(ending), metrics, report.curves());
                }
                source.finish(job, attempt, ending);
                return source.conclude(job, now);
            });
            source.flush();
            journal.discard();
        }
    }

    /** The time since an attempt on this machine started. */
    static long age(Attempt attempt) {
        return hasUptime(attempt)
                ? Machine.uptime() - attempt.location().uptime()
                : attempt.elapsed(System.currentTimeMillis());
    }

    /** The attempt by the present clock, which may have been set since it started. So is the time of its journal. */
    static Attempt redated(Attempt attempt, Path journals, WallClock clock) {
        Attempt.Location location = attempt.location();
        if (!hasUptime(attempt)) {
            return attempt;
        }
        long step = WallClock.step(attempt.startedAt() - location.uptime(), clock.origin());
        Attempt moved = attempt.shifted(step);
        if (step != 0 && !Keeper.isAlive(location.keeper())) {
            Path journal = Journal.in(journals, location.keeper().mark()).file();
            // An end that the present clock cannot have shown is from before the step.
            Disk.attributes(journal)
                    .map(file -> file.lastModifiedTime().toMillis())
                    .filter(end -> end < moved.startedAt() || end > clock.now())
                    .ifPresent(end -> Disk.stamp(journal, Math.min(clock.now(), end + step)));
        }
        return moved;
    }

    private static MetricReader.Report report(Job job, Attempt attempt) {
        Moment deadline = Moment.in(MetricWatch.PATIENCE);
        return new MetricReader(LogFile.of(attempt), job.spec().policy()).read(true, deadline::hasCome);
    }

    /** Stoker 0.1.0 stored none. */
    private static boolean hasUptime(Attempt attempt) {
        return attempt.location().uptime() != 0
                && attempt.location().keeper().boot().equals(Machine.boot());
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
