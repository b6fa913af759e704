package dev.stoker.cli;

import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.service.JobRequest;
import dev.stoker.service.LoadedWork;
import dev.stoker.service.PoolRequest;
import dev.stoker.service.PoolRun;
import dev.stoker.service.SharedJoin;
import dev.stoker.service.SharedSetup;
import dev.stoker.service.Terms;
import dev.stoker.service.WorkRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code run} and {@code submit} have in common. */
abstract class JobVerb implements Verb {
    @Mixin
    WorkOptions work = new WorkOptions();

    @Option(names = "--dry-run", description = "Prints the commands and runs nothing.")
    boolean dryRun;

    @Option(
            names = "--resume",
            description = "Skips tasks that already succeeded in this directory, and adopts those that still run.")
    boolean resume;

    @Option(names = "--name", paramLabel = "NAME", description = "A name to call the job by.")
    String name = "";

    @Mixin
    NeedsOptions needs = new NeedsOptions();

    @Mixin
    PolicyOptions policy = new PolicyOptions();

    @Option(names = "--priority", paramLabel = "N", description = "Among your own jobs, higher goes first. Default: 0.")
    String priority = "0";

    @Option(
            names = "--after",
            paramLabel = "JOB",
            split = ",",
            description = "Starts when JOB has succeeded, and is skipped if it does not.")
    List<String> after = new ArrayList<>();

    @Option(
            names = "--after-any",
            paramLabel = "JOB",
            split = ",",
            description = "Starts when JOB has ended in any way.")
    List<String> afterAny = new ArrayList<>();

    @Option(names = "--snapshot", description = "Runs in a frozen copy of the git work tree.")
    boolean snapshot;

    @Option(
            names = "--shared",
            paramLabel = "DIR",
            description = "Keeps the job in a directory that other machines can join, with or without its command.")
    @Nullable
    String shared;

    @Option(
            names = "--lease",
            paramLabel = "TIME",
            description = "With --shared: the silence after which a machine's tasks are taken over. Default: 60s.")
    @Nullable
    String lease;

    @Mixin
    PoolOptions pool = new PoolOptions();

    abstract int allocate(Invocation call, PoolRun run);

    abstract int start(Invocation call, JobRequest request);

    abstract int join(Invocation call, SharedJoin join);

    @Override
    public boolean takesProgram() {
        return true;
    }

    @Override
    public int run(Invocation call) {
        Long leaseLength = lease == null ? null : Long.valueOf(Values.duration("--lease", lease));
        PoolRequest allocations = pool.request().orElse(null);
        boolean local = shared == null && allocations == null;
        if (leaseLength != null && (local || leaseLength < Units.SECOND)) {
            throw new UsageException(local ? "--lease goes with --shared" : "--lease is at least 1s");
        }
        if ("".equals(shared)) {
            throw new UsageException("--shared is empty; give it a directory");
        }
        boolean bare = shared != null && call.program() == null && work.isAbsent() && SharedSetup.isBare(shared);
        UnaryOperator<Terms> flags = terms -> policy.applyTo(needs.applyTo(terms));
        JobRequest request = new JobRequest(
                name,
                bare ? WorkRequest.NOTHING : work.request(call.program()),
                flags.apply(Terms.DEFAULT),
                Values.priority("--priority", priority),
                after,
                afterAny,
                snapshot,
                resume);
        if (!local && !dryRun) {
            SharedSetup.Request job = new SharedSetup.Request(shared, request, bare, flags, leaseLength);
            return allocations == null
                    ? join(call, SharedJoin.prepare(call.workspace(), job))
                    : allocate(call, PoolRun.prepare(call.workspace(), job, allocations));
        }
        if (shared != null && bare) {
            SharedSetup.dryRun(call.workspace(), shared, call.console()::line);
            return ExitCode.SUCCESS;
        }
        if (!dryRun) {
            return start(call, request);
        }
        LoadedWork.dryRun(call.workspace(), request, call.console()::line);
        return ExitCode.SUCCESS;
    }
}
