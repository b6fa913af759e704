package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.ConfigOptions;
import dev.stoker.cli.options.SettingFlags;
import dev.stoker.cli.options.WorkOptions;
import dev.stoker.model.JobSettings;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.os.Handover;
import dev.stoker.service.pool.DirectoryPool;
import dev.stoker.service.run.DirectoryJoin;
import dev.stoker.service.site.PoolRequest;
import dev.stoker.service.submit.DirectorySubmission;
import dev.stoker.service.submit.HandedWork;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.LoadedWork;
import dev.stoker.service.submit.WorkRequest;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** What {@code run} and {@code submit} have in common. */
public abstract class JobVerb implements Verb {
    @Mixin
    WorkOptions work = new WorkOptions();

    @Mixin
    ConfigOptions config = new ConfigOptions();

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

    protected abstract int allocate(Invocation call, DirectoryPool run);

    protected abstract int start(Invocation call, JobRequest request);

    protected abstract int join(Invocation call, DirectoryJoin join);

    @Override
    public boolean takesProgram() {
        return true;
    }

    /** A machine that joins a directory's job must not change it unasked. */
    @Override
    public Predicate<String> takesDefaults(Invocation call) {
        boolean joins = isBare(call, SettingFlags.given(settings));
        return key -> !joins || config.namesProfile() || key.equals("gpus") || key.equals("ids");
    }

    @Override
    public int run(Invocation call) {
        Long leaseLength = lease == null ? null : Long.valueOf(Values.duration("--lease", lease));
        SettingValues typed = SettingFlags.given(settings);
        PoolRequest allocations = pool.request(typed.get(JobSettings.SETUP)).orElse(null);
        boolean local = shared == null && allocations == null;
        Handover.declineIf(() -> !local || dryRun);
        if (leaseLength != null && (local || leaseLength < Units.SECOND)) {
            throw new UsageException(local ? "--lease goes with --shared" : "--lease is at least 1s");
        }
        if ("".equals(shared)) {
            throw new UsageException("--shared is empty; give it a directory");
        }
        // A pool runs the set-up before each agent, and not before each task.
        SettingValues given = allocations == null ? typed : typed.without(JobSettings.SETUP);
        boolean bare = isBare(call, given);
        JobRequest request = JobRequest.of(bare ? WorkRequest.NOTHING : work.request(call.program(), given), given);
        Handover.declineIf(
                () -> !HandedWork.suitsAgent(request.work(), call.workspace().home()));
        work.warning(call.arguments(), call::typed).ifPresent(call.console()::note);
        if (!local && !dryRun) {
            DirectorySubmission.Request job =
                    new DirectorySubmission.Request(shared, request, bare, terms -> terms.with(given), leaseLength);
            return allocations == null
                    ? join(call, DirectoryJoin.prepare(call.workspace(), job))
                    : allocate(call, DirectoryPool.prepare(call.workspace(), job, allocations));
        }
        if (shared != null && bare) {
            DirectorySubmission.dryRun(call.workspace(), shared, call.console()::line);
            return ExitCode.SUCCESS;
        }
        if (!dryRun) {
            return start(call, request);
        }
        LoadedWork.dryRun(call.workspace(), request, call.console()::line);
        return ExitCode.SUCCESS;
    }

    private boolean isBare(Invocation call, SettingValues given) {
        return shared != null
                && !shared.isEmpty()
                && call.program() == null
                && work.isAbsent(given)
                && DirectorySubmission.isBare(shared);
    }
}
