package dev.stoker.cli;

import dev.stoker.cli.view.Console;
import dev.stoker.cli.view.Summary;
import dev.stoker.model.Job;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.Processes;
import dev.stoker.os.Signals;
import dev.stoker.service.Inspector;
import dev.stoker.service.JobStatus;
import dev.stoker.service.PoolRequest;
import dev.stoker.service.PoolRun;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import picocli.CommandLine.Mixin;

/** How a job uses a pool. */
final class PoolOptions {
    @Mixin
    SiteOptions site = SiteOptions.forJob();

    Optional<PoolRequest> request() {
        return site.request(PoolRequest.Stay.DEFAULT.mostHandBacks());
    }

    /** Runs the pool in the foreground, and returns the exit code. */
    static int follow(Invocation call, PoolRun run) {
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
    static AtomicInteger onInterruption(Runnable interrupt) {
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
