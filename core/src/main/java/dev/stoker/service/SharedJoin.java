package dev.stoker.service;

import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Origin;
import dev.stoker.model.Placeholders;
import dev.stoker.model.Policy;
import dev.stoker.model.Shell;
import dev.stoker.model.Shuffle;
import dev.stoker.model.StokerException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.os.Signals;
import dev.stoker.os.Spawn;
import dev.stoker.os.Terminal;
import dev.stoker.source.directory.Claims;
import dev.stoker.source.directory.DirectorySource;
import dev.stoker.source.directory.Manifest;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import dev.stoker.source.directory.StokerClaims;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Starts a job in a shared directory, or joins the one that is there. Also the main class of a background runner. */
public final class SharedJoin {
    private static final long DEFAULT_LEASE = Units.MINUTE;
    private static final int ENVIRONMENT_FD = 3;
    private static final int SPEC_FD = 4;

    private final Workspace workspace;
    private final SharedDirectory directory;
    private final Manifest manifest;
    private final JobSpec spec;
    private final Admission admission;

    /**
     * What the user asked for.
     *
     * @param bare whether no command was given, so that the directory's is meant
     * @param amend applies this machine's flags to the terms of the directory's job
     * @param lease in milliseconds, if one was given
     */
    public record Request(
            String directory,
            JobRequest job,
            boolean bare,
            UnaryOperator<Terms> amend,
            @Nullable Long lease) {}

    private SharedJoin(Workspace workspace, SharedDirectory directory, Manifest manifest, JobSpec spec, Terms terms) {
        this.workspace = workspace;
        this.directory = directory;
        this.manifest = manifest;
        admission = Admission.of(workspace, terms, AgentSettings.DEFAULT, workspace.environment());
        this.spec = spec.withTerms(
                admission.terms().devices(),
                admission.terms().needs(),
                admission.terms().policy());
    }

    /** With no command given: whether the directory's own is meant, and not what stdin holds. */
    public static boolean isBare(String directory) {
        Path stdin = Path.of("/dev/stdin");
        boolean redirected = Files.isRegularFile(stdin) && stdin.toFile().length() > 0;
        // Under ssh or a batch system, stdin is a pipe that nobody writes to.
        return !redirected
                && (Terminal.is(0)
                        || !hasInput(new SharedDirectory(directory).manifest().isEmpty() ? Units.SECOND : 0));
    }

    private static boolean hasInput(long patience) {
        try {
            return !Poll.ready(List.of(new Fd(0)), patience).isEmpty() && System.in.available() > 0;
        } catch (IOException e) {
            return false;
        }
    }

    public static SharedJoin prepare(Workspace workspace, Request request) {
        refuseQueueFeatures(request.job());
        SharedDirectory directory = new SharedDirectory(request.directory());
        workspace.board();
        SharedJoin join =
                request.bare() ? joinAsItIs(workspace, directory, request) : startOrJoin(workspace, directory, request);
        if (request.lease() != null && request.lease() != join.manifest.lease()) {
            workspace.note("the job keeps the --lease that it began with, " + Units.duration(join.manifest.lease()));
        }
        if (request.job().resume()) {
            new SharedJob(directory, join.manifest).retry(null);
        }
        return join;
    }

    /** Gives the commands of the directory's job to {@code printer} until it returns false. */
    public static void dryRun(Workspace workspace, String directory, Predicate<String> printer) {
        Inspector inspector = new Inspector(workspace);
        inspector.visit(
                inspector.job(new SharedDirectory(directory).name()),
                EnumSet.allOf(TaskState.class),
                task -> printer.test(task.point().command(task.id()).shellLine()));
    }

    public DirectoryRun start() {
        Job job = Job.shared(directory.name(), spec, manifest.tasks(), System.currentTimeMillis(), false);
        Claims claims = new StokerClaims(directory, manifest, spec.policy());
        DirectorySource source = new DirectorySource(job, directory.inputs(manifest), workspace.environment(), claims);
        return new DirectoryRun(workspace, job, admission, source, counts -> {
            if (!spec.policy().notifyCommand().isEmpty() && directory.takeNotification()) {
                Notifier.runNow(workspace, job, counts);
            }
        });
    }

    /** Leaves the work to a process that survives logout, and returns the directory. */
    public String detach() {
        List<String> command = new ArrayList<>(Self.java(SharedJoin.class.getName()));
        command.add(1, "-Dstoker.environment.fd=" + ENVIRONMENT_FD);
        Json order = new Json().put("directory", OsPaths.text(directory.root())).put("spec", SpecJson.of(spec));
        Fd.Pipe environment = Fd.pipe(0);
        Fd.Pipe orders = Fd.pipe(0);
        try (Fd environmentWriter = environment.writer();
                Fd orderWriter = orders.writer()) {
            try (Fd log = Fd.open(workspace.home().prepare().agentLog(), Fd.WRITE | Fd.CREATE | Fd.APPEND);
                    Fd environmentReader = environment.reader();
                    Fd orderReader = orders.reader()) {
                Spawn runner = new Spawn(command, Self.javaEnvironment())
                        .pass(1, log)
                        .pass(2, log)
                        .pass(ENVIRONMENT_FD, environmentReader)
                        .pass(SPEC_FD, orderReader);
                workspace.note("joined as pid " + Marks.spawn(runner, Marks.NONE) + ", on " + admission.describe());
            }
            Errno.check(environmentWriter.write(Self.environmentBlock(workspace.environment())), "start the runner");
            environmentWriter.close();
            Errno.check(orderWriter.write(Text.encode(order.toString())), "start the runner");
        }
        return OsPaths.text(directory.root());
    }

    public static void main(String[] arguments) {
        Json order = Json.parse(Text.decode(new Fd(SPEC_FD).readAll()));
        SharedDirectory directory = new SharedDirectory(order.string("directory"));
        Consumer<String> log = message -> BackgroundAgent.log(directory.name() + ": " + message);
        try (Workspace workspace = new Workspace(Home.of(Self.environment()), Self.environment(), log)) {
            JobSpec spec = SpecJson.spec(order.object("spec"));
            Terms terms = new Terms(spec.devices(), spec.needs(), spec.policy());
            try (DirectoryRun run = new SharedJoin(workspace, directory, existing(directory), spec, terms).start()) {
                Signals.on(signal -> run.interrupt(), "TERM", "INT");
                run.execute(log::accept);
                log.accept(run.counts(workspace).describe());
            }
        } catch (StokerException | UsageException e) {
            log.accept("the runner cannot go on: " + e.getMessage());
            System.exit(3);
        }
    }

    static Manifest existing(SharedDirectory directory) {
        return directory
                .manifest()
                .orElseThrow(() ->
                        new UsageException(directory.name() + " holds no job; start one with `stoker run --shared "
                                + Shell.quote(directory.name()) + "` and its commands"));
    }

    private static SharedJoin joinAsItIs(Workspace workspace, SharedDirectory directory, Request request) {
        Manifest manifest = existing(directory);
        directory.requireOwn(manifest);
        directory.prepare(workspace::note);
        JobSpec stored = manifest.spec();
        String place = stored.origin().directory();
        if (!Files.isDirectory(OsPaths.of(place))) {
            workspace.note("this machine has no " + place + ", so the tasks run in " + Self.directory());
            place = Self.directory();
        }
        Origin origin = Origins.of(
                place, Self.umask(), Optional.ofNullable(stored.work().template()), workspace.environment());
        // A machine that lacks the program would fail every task for all the others.
        if (stored.work().template() instanceof Command.Argv argv
                && Placeholders.namesIn(argv.arguments().getFirst()).isEmpty()) {
            String program = argv.arguments().getFirst();
            Submission.findProgram(
                    program.contains("/") ? OsPaths.text(OsPaths.resolve(OsPaths.of(place), program)) : program,
                    workspace.environment());
        }
        Terms terms = request.amend().apply(new Terms(DeviceChoice.ANY, stored.needs(), stored.policy()));
        return new SharedJoin(workspace, directory, manifest, stored.withOrigin(origin), terms);
    }

    private static SharedJoin startOrJoin(Workspace workspace, SharedDirectory directory, Request request) {
        JobRequest job = request.job();
        Terms terms = job.terms();
        Admission.of(workspace, terms, AgentSettings.DEFAULT, workspace.environment());
        try (LoadedWork loaded =
                LoadedWork.load(workspace, withSeedOf(directory.manifest(), job.work()), true, false)) {
            if (loaded.stream() != null) {
                throw new UsageException("a shared directory cannot take a stream; write the commands to a file first");
            }
            if (loaded.firstCommand().orElse(null) instanceof Command.Argv argv
                    && Placeholders.namesIn(argv.arguments().getFirst()).isEmpty()) {
                Submission.findProgram(argv.arguments().getFirst(), workspace.environment());
            }
            Origin origin = Origins.of(Self.directory(), Self.umask(), loaded.firstCommand(), workspace.environment());
            // Each machine chooses its own devices.
            JobSpec spec = new JobSpec(
                    job.name(), loaded.title(), loaded.work(), origin, DeviceChoice.ANY, terms.needs(), terms.policy());
            long lease = Objects.requireNonNullElse(request.lease(), DEFAULT_LEASE);
            Manifest own =
                    new Manifest(spec, loaded.tasks(), loaded.spool().digest(""), lease, System.currentTimeMillis());
            directory.prepare(workspace::note);
            Manifest there = directory.publish(own, loaded.spool());
            there.difference(own).ifPresent(difference -> {
                throw new UsageException(directory.name() + " holds a different job (" + difference
                        + ")\nRepeat its command, leave the command out to join it, or choose another directory.");
            });
            if (!loaded.spool().isSameAs(directory.inputs(there))) {
                throw new UsageException(
                        "the commands stored in " + directory.name() + " have been altered; choose another directory");
            }
            return new SharedJoin(workspace, directory, there, spec, terms);
        }
    }

    /** Machines that draw random points must draw the same, also when they start at the same moment. */
    private static WorkRequest withSeedOf(Optional<Manifest> manifest, WorkRequest work) {
        if (!work.isRandom() || work.seed() != null) {
            return work;
        }
        return work.withSeed(manifest.map(found -> found.spec().work().shuffle())
                .map(Shuffle::seed)
                .orElse(0L));
    }

    private static void refuseQueueFeatures(JobRequest job) {
        Map<String, Boolean> features = new TreeMap<>(Map.of(
                "--priority",
                job.priority() != 0,
                "--after",
                !job.after().isEmpty(),
                "--after-any",
                !job.afterAny().isEmpty(),
                "--preemptible",
                job.terms().policy().has(Policy.Trait.PREEMPTIBLE),
                "--snapshot",
                job.snapshot()));
        features.forEach((flag, given) -> {
            if (given) {
                throw new UsageException(
                        flag + " needs the queue, and a shared directory has none; leave out one of the two");
            }
        });
    }
}
