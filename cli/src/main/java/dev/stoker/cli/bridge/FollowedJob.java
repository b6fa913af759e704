package dev.stoker.cli.bridge;

import dev.stoker.agent.AgentListener;
import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.job.JobVerb;
import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Policy;
import dev.stoker.service.admission.Levers;
import dev.stoker.service.pool.DirectoryPool;
import dev.stoker.service.run.DirectoryJoin;
import dev.stoker.service.run.DirectoryRun;
import dev.stoker.service.run.Foreground;
import dev.stoker.service.run.Run;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.view.StatusJson;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

/** {@code stoker run}, which tells the program of each task in place of drawing progress. */
@Command(name = "run")
final class FollowedJob extends JobVerb implements Lasting {
    /** These say what a job's commands are, or need commands that are the same from run to run. */
    private static final Set<String> NOT_FOR_CALLS =
            Set.of("param", "params", "chunks", "random", "samples", "shuffle", "seed", "resume", "snapshot");

    private final Reply reply;
    private @Nullable Runnable interrupt;
    private volatile @Nullable TaskReporter reporter;
    private boolean stopped;

    FollowedJob(Reply reply) {
        this.reply = reply;
    }

    @Override
    public Predicate<String> takesDefaults(Invocation call) {
        return key -> !NOT_FOR_CALLS.contains(key);
    }

    @Override
    protected int start(Invocation call, JobRequest request) {
        try (Foreground run = Run.of(call.workspace(), request, false)) {
            return follow(call, run);
        }
    }

    @Override
    protected int join(Invocation call, DirectoryJoin join) {
        try (DirectoryRun run = join.start()) {
            return follow(call, run);
        }
    }

    @Override
    protected int allocate(Invocation call, DirectoryPool pool) {
        return follow(call, pool.job(), pool::interrupt, _ -> {
            if (!pool.execute(_ -> {})) {
                call.inspector().handle(pool.job()).whole().await();
            }
        });
    }

    @Override
    public synchronized void stop() {
        stopped = true;
        if (interrupt != null) {
            interrupt.run();
        }
    }

    @Override
    public void cancelTask(int index) {
        TaskReporter current = reporter;
        if (current != null) {
            current.cancel(index);
        }
    }

    private int follow(Invocation call, Foreground run) {
        if (run.job().spec().policy().has(JobSettings.FAST)) {
            Levers.tell(call.workspace(), run.job(), run.admission());
        }
        if (run.admission().terms().policy().has(Policy.Trait.CPU_STANDS_IN)
                && run.job().spec().policy().parallel() == 0) {
            call.console()
                    .note("no GPU driver was found, so calls run on the CPU, one at a time; max_workers changes that");
        }
        return follow(call, run.job(), run::interrupt, run::execute);
    }

    private int follow(Invocation call, Job job, Runnable interruption, Consumer<AgentListener> work) {
        try (TaskReporter tasks = new TaskReporter(call.workspace().sibling(), job, reply, call.console())) {
            reporter = tasks;
            reply.send(new Json().put("job", StatusJson.id(job)));
            tasks.start(interruption);
            if (accept(interruption)) {
                interruption.run();
            }
            work.accept(tasks);
            // Interrupted, a shared job only gives its tasks back. Nobody could resume them.
            if (job.isShared() && isStopped()) {
                call.inspector().handle(job).whole().cancel();
            }
        }
        return ExitCode.SUCCESS;
    }

    /** Says whether the program has said stop already. */
    private synchronized boolean accept(Runnable interruption) {
        interrupt = interruption;
        return stopped;
    }

    private synchronized boolean isStopped() {
        return stopped;
    }
}
