package dev.stoker.cli;

import dev.stoker.cli.view.Console;
import dev.stoker.cli.view.Summary;
import dev.stoker.model.Job;
import dev.stoker.model.Shell;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Machine;
import dev.stoker.os.Processes;
import dev.stoker.os.Signals;
import dev.stoker.service.Inspector;
import dev.stoker.service.PoolRequest;
import dev.stoker.service.PoolRun;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a job uses Slurm. */
final class PoolOptions {
    @Option(
            names = "--pool",
            paramLabel = "KIND",
            description = "Runs the job through allocations of this kind: slurm.")
    @Nullable
    String kind;

    @Option(
            names = "--max-agents",
            paramLabel = "N",
            description = "At most N allocations, pending or running. Default: 4.")
    @Nullable
    String mostAgents;

    @Option(
            names = "--max-user-jobs",
            paramLabel = "N",
            description = "Submits only while you have fewer than N Slurm jobs in all.")
    @Nullable
    String mostUserJobs;

    @Option(
            names = "--sbatch",
            parameterConsumer = ForeignOptions.class,
            paramLabel = "OPTIONS",
            description = "Options for sbatch, like '--gres=gpu:1 -t 4:00:00'.")
    String sbatch = "";

    @Option(
            names = "--template",
            paramLabel = "FILE",
            description = "An sbatch script with {cmd} where the agent runs.")
    @Nullable
    String template;

    @Option(
            names = "--setup",
            paramLabel = "LINE",
            description = "A bash line to run before each agent, like 'module load cuda'.")
    @Nullable
    String setup;

    @Option(names = "--linger", paramLabel = "TIME", description = "How long an agent without work stays. Default: 5m.")
    @Nullable
    String linger;

    @Option(
            names = "--max-hand-backs",
            paramLabel = "N",
            description = "How often a task may outlast an allocation and run again. Default: 5.")
    @Nullable
    String mostHandBacks;

    Optional<PoolRequest> request() {
        if (kind == null) {
            if (!sbatch.isEmpty()
                    || Stream.of(mostAgents, mostUserJobs, template, setup, linger, mostHandBacks)
                            .anyMatch(Objects::nonNull)) {
                throw new UsageException("the options for allocations go with --pool slurm");
            }
            return Optional.empty();
        }
        if (!kind.equals("slurm")) {
            throw new UsageException("there is no pool of the kind " + Shell.quote(kind) + "; the one kind is slurm");
        }
        PoolRequest.Stay usual = PoolRequest.Stay.DEFAULT;
        return Optional.of(new PoolRequest(
                mostAgents == null ? 4 : Values.whole("--max-agents", mostAgents, 1, 10_000),
                mostUserJobs == null
                        ? PoolRequest.NO_LIMIT
                        : Values.whole("--max-user-jobs", mostUserJobs, 1, 1_000_000),
                PoolRequest.words(sbatch),
                PoolRequest.readTemplate(template),
                Objects.requireNonNullElse(setup, ""),
                new PoolRequest.Stay(
                        linger == null ? usual.linger() : Values.duration("--linger", linger),
                        usual.mostTasks(),
                        mostHandBacks == null
                                ? usual.mostHandBacks()
                                : Values.whole("--max-hand-backs", mostHandBacks, 0, 100_000))));
    }

    /** Runs the pool in the foreground, and returns the exit code. */
    static int follow(Invocation call, PoolRun run) {
        Console console = call.console();
        Job job = run.job();
        AtomicInteger signal = new AtomicInteger();
        // A lost terminal must not cancel the allocations, so HUP just ends this process.
        Signals.on(
                number -> {
                    signal.compareAndSet(0, number);
                    run.interrupt();
                },
                "INT",
                "TERM");
        console.note("job " + job.reference() + ": " + Text.count(job.tasks(), "task") + " through Slurm");
        long began = Machine.monotonicMillis();
        if (!run.execute(line -> console.say(Text.printable(line)))) {
            // The allocations are no longer this command's to cancel.
            Signals.on(number -> System.exit(Processes.SIGNALLED + number), "INT", "TERM");
            return WaitVerb.await(call, List.of(new Inspector.Target(job, null)));
        }
        Inspector inspector = new Inspector(call.workspace());
        Inspector.JobStatus status = inspector.status(job);
        new Summary(console, inspector, status).print(" in " + Units.duration(Machine.monotonicMillis() - began), true);
        if (signal.get() != 0) {
            console.say("The allocations are cancelled. The same command resumes.");
            return Processes.SIGNALLED + signal.get();
        }
        return ExitCode.of(status.counts().allSucceeded());
    }
}
