package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.options.SiteOptions;
import dev.stoker.model.Job;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.Processes;
import dev.stoker.os.Signals;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.pool.DirectoryPool;
import dev.stoker.service.site.PoolRequest;
import dev.stoker.view.Console;
import dev.stoker.view.Summary;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import picocli.CommandLine.Mixin;

/** How a job uses a pool. */
public final class PoolOptions {
    @Mixin
    SiteOptions site = SiteOptions.forJob();

    Optional<PoolRequest> request(String setup) {
        return site.request(setup);
    }

    /** Runs the pool in the foreground, and returns the exit code. */
    public static int follow(Invocation call, DirectoryPool run) {
        Console console = call.console();
        Job job = run.job();
        AtomicInteger signal = onInterruption(run::interrupt);
        console.note("job " + job.reference() + ": " + Text.count(job.tasks(), "task") + " through a pool of the kind "
                + run.kind());
        Moment began = Moment.now();
        if (!run.execute(line -> console.say(Text.printable(line)))) {
            // The allocations are no longer this command's to cancel.
            Signals.on(number -> System.exit(Processes.SIGNALLED + number), "INT", "TERM");
            return WaitVerb.await(
                    call, List.of(new Inspector(call.workspace()).handle(job).whole()));
        }
        JobStatus status = new Inspector(call.workspace()).handle(job).status();
        new Summary(console, status).print(" in " + Units.duration(began.age()), true);
        if (signal.get() != 0) {
            console.say("The allocations are cancelled. The same command resumes.");
            return Processes.SIGNALLED + signal.get();
        }
        return ExitCode.of(status.counts().allSucceeded());
    }

    /** Returns where the first signal's number will be. A lost terminal must cancel nothing, so HUP just ends this process. */
    public static AtomicInteger onInterruption(Runnable interrupt) {
        AtomicInteger signal = new AtomicInteger();
        Signals.on(
                number -> {
                    signal.compareAndSet(0, number);
                    interrupt.run();
                },
                "INT",
                "TERM");
        return signal;
    }
}
