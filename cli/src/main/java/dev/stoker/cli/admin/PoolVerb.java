package dev.stoker.cli.admin;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.job.PoolOptions;
import dev.stoker.cli.options.SiteOptions;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.os.Processes;
import dev.stoker.service.pool.LabPool;
import dev.stoker.service.site.PoolRequest;
import dev.stoker.view.Console;
import java.util.concurrent.atomic.AtomicInteger;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "pool",
        description = "Keeps agents alive for a lab's queue while your jobs wait there.",
        sortOptions = false,
        footer = {
            "%nCtrl-C ends only this command: agents work on, and leave when they are idle.",
            "%nExamples:",
            "  stoker pool ssh --hosts gpu1,gpu2,gpu3",
            "  stoker pool ray --ray-address http://head:8265 --gpus-per-agent 2",
            "  stoker pool kubernetes --agent-image lab/train --pod-template pod.yaml",
            "  stoker pool ec2 --launch-template gpu --spot --max-agents 8"
        })
public final class PoolVerb implements Verb {
    @Option(
            names = "--cancel",
            description = "Ends the pool and all its allocations now. Their tasks go back to the queue.")
    boolean cancel;

    @Mixin
    SiteOptions site = SiteOptions.forQueue();

    @Override
    public int run(Invocation call) {
        Console console = call.console();
        PoolRequest request = site.request().orElseThrow();
        LabPool pool = new LabPool(call.workspace(), request);
        AtomicInteger signal = PoolOptions.onInterruption(pool::interrupt);
        if (cancel) {
            boolean gone = pool.cancel();
            if (!gone && signal.get() == 0) {
                throw new StokerException("some allocations have not ended, or cannot be reached; try again");
            }
            console.note(gone ? "the pool has no allocations left" : "some allocations may remain");
        } else {
            console.note("keeping up to " + Text.count(request.mostAgents(), "agent") + " while work waits");
            pool.keep(line -> console.say(Text.printable(line)));
            if (signal.get() != 0) {
                console.say(
                        "Running agents work on, and leave when idle. The same command with --cancel ends them now.");
            }
        }
        return signal.get() == 0 ? ExitCode.SUCCESS : Processes.SIGNALLED + signal.get();
    }
}
