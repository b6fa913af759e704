package dev.stoker.cli;

import dev.stoker.model.JobSettings;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.service.JobRequest;
import dev.stoker.service.LoadedWork;
import dev.stoker.service.PoolRequest;
import dev.stoker.service.PoolRun;
import dev.stoker.service.SharedJoin;
import dev.stoker.service.SharedSetup;
import dev.stoker.service.WorkRequest;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** What {@code run} and {@code submit} have in common. */
abstract class JobVerb implements Verb {
    @Mixin
    WorkOptions work = new WorkOptions();

    @Option(names = "--dry-run", description = "Prints the commands and runs nothing.")
    boolean dryRun;

    @Mixin
    CommandSpec settings = SettingFlags.of(JobSettings.all());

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
        SettingValues given = SettingFlags.given(settings);
        boolean bare = shared != null && call.program() == null && work.isAbsent(given) && SharedSetup.isBare(shared);
        JobRequest request = JobRequest.of(bare ? WorkRequest.NOTHING : work.request(call.program(), given), given);
        if (!local && !dryRun) {
            SharedSetup.Request job =
                    new SharedSetup.Request(shared, request, bare, terms -> terms.with(given), leaseLength);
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
