package dev.stoker.service.submit;

import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.MetricSettings;
import dev.stoker.model.Origin;
import dev.stoker.model.Placeholders;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Fd;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.os.terminal.Terminal;
import dev.stoker.service.admission.ImageAdmission;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.snapshot.OriginReader;
import dev.stoker.source.directory.Manifest;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A job that is stored in a shared directory, with the spec that this process asks for.
 *
 * @param spec has this process's directory and terms, not yet matched with any machine's devices
 */
public record DirectorySubmission(SharedDirectory directory, Manifest manifest, JobSpec spec) {
    /** Where a pool's jobs go, under the working directory, unless the user names a place. */
    static final String DEFAULT_PARENT = ".stoker";

    private static final int TRIES_AT_START = 6;
    private static final long DEFAULT_LEASE = Units.MINUTE;

    /**
     * What the user asked for.
     *
     * @param directory null for one that is named after the job
     * @param bare whether no command was given, so that the directory's is meant
     * @param amend applies this machine's flags to the terms of the directory's job
     * @param lease in milliseconds, if one was given
     */
    public record Request(
            @Nullable String directory,
            JobRequest job,
            boolean bare,
            UnaryOperator<RunSettings> amend,
            @Nullable Long lease) {}

    /** With no command given: whether the directory's own is meant, and not what stdin holds. */
    public static boolean isBare(String directory) {
        Path stdin = Path.of("/dev/stdin");
        boolean redirected = Files.isRegularFile(stdin) && stdin.toFile().length() > 0;
        // Under ssh or a batch system, stdin is a pipe that nobody writes to.
        return !redirected
                && (Terminal.is(0)
                        || !hasInput(new SharedDirectory(directory).manifest().isEmpty() ? Units.SECOND : 0));
    }

    /** Gives the commands of the directory's job to {@code printer} until it returns false. */
    public static void dryRun(Workspace workspace, String directory, Predicate<String> printer) {
        new Inspector(workspace)
                .job(new SharedDirectory(directory).name())
                .visit(
                        EnumSet.allOf(TaskState.class),
                        task -> printer.test(task.point().command(task.id()).shellLine()));
    }

    /**
     * Stores the job in its directory, or finds it there.
     *
     * @param checksProgram whether the tasks will find the programs that this process finds
     * @param admit refuses terms that cannot be met, before anything is stored
     */
    public static DirectorySubmission prepare(
            Workspace workspace, Request request, boolean checksProgram, Consumer<RunSettings> admit) {
        refuseQueueFeatures(request.job());
        if (!request.bare()) {
            MetricSettings.check(request.job().terms().policy());
        }
        DirectorySubmission setup;
        if (request.bare()) {
            setup = retrying(workspace, () -> asItIs(workspace, request));
            admit.accept(setup.terms());
            boolean checks = checksProgram && usesOwnPrograms(setup.terms());
            checkProgram(workspace, checks ? setup.spec.work().template() : null, setup.spec.origin());
        } else {
            admit.accept(request.job().terms());
            setup = store(
                    workspace,
                    request,
                    checksProgram && usesOwnPrograms(request.job().terms()));
        }
        if (request.lease() != null && request.lease() != setup.manifest.lease()) {
            workspace.note("the job keeps the --lease that it began with, " + Units.duration(setup.manifest.lease()));
        }
        JobSpec own = setup.spec;
        Policy policy =
                MetricSettings.joining(own.policy(), setup.manifest.spec().policy(), setup.directory.name());
        return new DirectorySubmission(
                setup.directory, setup.manifest, own.withTerms(own.devices(), own.needs(), policy));
    }

    /** With {@code --resume}, queues again what did not succeed. Call it once nothing can refuse the command. */
    public void resumeIfAsked(Request request) {
        if (request.job().resume()) {
            new SharedJob(directory, manifest).retry(null);
        }
    }

    /** Rides out a passing I/O error at the start. One that lasts is more likely a mistake, which the user should see. */
    public static <T> T retrying(Workspace workspace, Supplier<T> step) {
        for (int tries = 1; ; tries++) {
            try {
                return step.get();
            } catch (StorageException e) {
                if (tries == TRIES_AT_START || e.getCause() instanceof AccessDeniedException) {
                    throw e;
                }
                workspace.note(e.getMessage() + "; trying again");
                Poll.pause(tries * Units.SECOND);
            }
        }
    }

    /** What a {@link Detached} process needs to go on from here. */
    public Json order() {
        return new Json().put("spec", SpecJson.of(spec));
    }

    public static DirectorySubmission ordered(Json order) {
        SharedDirectory directory = new SharedDirectory(order.string("directory"));
        return new DirectorySubmission(directory, directory.requireManifest(), SpecJson.spec(order.object("spec")));
    }

    public RunSettings terms() {
        return new RunSettings(spec.devices(), spec.needs(), spec.policy());
    }

    private static DirectorySubmission asItIs(Workspace workspace, Request request) {
        SharedDirectory directory = new SharedDirectory(Objects.requireNonNull(request.directory()));
        Manifest manifest = directory.requireManifest();
        directory.requireOwn(manifest);
        directory.prepare(workspace::note);
        JobSpec stored = manifest.spec();
        String place = stored.origin().directory();
        if (!Files.isDirectory(OsPaths.of(place))) {
            workspace.note("this machine has no " + place + ", so the tasks run in " + Self.directory());
            place = Self.directory();
        }
        Origin origin = OriginReader.of(
                place, Self.umask(), Optional.ofNullable(stored.work().template()), workspace.environment());
        RunSettings terms = ImageAdmission.resolve(
                workspace, request.amend().apply(new RunSettings(DeviceChoice.ANY, stored.needs(), stored.policy())));
        return new DirectorySubmission(directory, manifest, terms.applyTo(stored.withOrigin(origin)));
    }

    private static DirectorySubmission store(Workspace workspace, Request request, boolean checksProgram) {
        JobRequest job = request.job();
        RunSettings terms = ImageAdmission.resolve(workspace, job.terms());
        Optional<SharedDirectory> named =
                Optional.ofNullable(request.directory()).map(SharedDirectory::new);
        WorkRequest work = withSeedOf(retrying(workspace, () -> named.flatMap(SharedDirectory::manifest)), job.work());
        try (LoadedWork loaded = LoadedWork.load(
                workspace,
                JobRequest.of(work, terms),
                work.verbatim() ? LoadedWork.Pipe.READ_WHOLE : LoadedWork.Pipe.STREAMED)) {
            if (loaded.stream() != null) {
                throw new UsageException("a shared directory cannot take a stream; write the commands to a file first");
            }
            Origin origin =
                    OriginReader.of(Self.directory(), Self.umask(), loaded.firstCommand(), workspace.environment());
            checkProgram(workspace, checksProgram ? loaded.firstCommand().orElse(null) : null, origin);
            // Each machine chooses its own devices.
            JobSpec spec = new JobSpec(
                    job.name(), loaded.title(), loaded.work(), origin, DeviceChoice.ANY, terms.needs(), terms.policy());
            long lease = Objects.requireNonNullElse(request.lease(), DEFAULT_LEASE);
            Manifest own =
                    new Manifest(spec, loaded.tasks(), loaded.spool().digest(""), lease, System.currentTimeMillis());
            SharedDirectory directory = named.orElseGet(() -> namedAfter(own));
            Manifest there = retrying(workspace, () -> {
                directory.prepare(workspace::note);
                return directory.publish(own, loaded.spool());
            });
            there.difference(own).ifPresent(difference -> {
                throw new UsageException(directory.name() + " holds a different job (" + difference
                        + ")\nRepeat its command, leave the command out to join it, or choose another directory.");
            });
            if (!loaded.spool().isSameAs(directory.inputs(there))) {
                throw new UsageException(
                        "the commands stored in " + directory.name() + " have been altered; choose another directory");
            }
            return new DirectorySubmission(directory, there, terms.applyTo(spec));
        }
    }

    private static SharedDirectory namedAfter(Manifest manifest) {
        JobSpec spec = manifest.spec();
        String name = spec.label()
                .split(" ", 2)[0]
                .replaceFirst(".*/", "")
                .replaceFirst("\\.\\w+$", "")
                .replaceAll("[^\\w-]", "");
        String hash = Text.digest(Text.encode(SpecJson.of(spec.work()) + manifest.inputs() + manifest.tasks()))
                .substring(0, 8);
        return new SharedDirectory(DEFAULT_PARENT + "/"
                + (name.isEmpty() ? "job" : name.substring(0, Math.min(40, name.length()))) + "-" + hash);
    }

    /** A set-up may change the PATH or the directory, and an image has its own programs. */
    private static boolean usesOwnPrograms(RunSettings terms) {
        return terms.policy().get(JobSettings.SETUP).isEmpty()
                && terms.policy().get(JobSettings.IMAGE).isEmpty();
    }

    /** A machine that lacks the program would fail every task for all the others. */
    private static void checkProgram(Workspace workspace, @Nullable Command command, Origin origin) {
        if (command instanceof Command.Argv argv
                && Placeholders.namesIn(argv.arguments().getFirst()).isEmpty()) {
            String program = argv.arguments().getFirst();
            Submission.findProgram(
                    program.contains("/")
                            ? OsPaths.text(OsPaths.resolve(OsPaths.of(origin.directory()), program))
                            : program,
                    workspace.environment());
        }
    }

    /** Machines that draw random points must draw the same, also when they start at the same moment. */
    private static WorkRequest withSeedOf(Optional<Manifest> manifest, WorkRequest work) {
        if (!work.sweep().isRandom() || work.sweep().seed() != null) {
            return work;
        }
        return work.withSeed(
                manifest.flatMap(found -> found.spec().work().seed()).orElse(0L));
    }

    private static boolean hasInput(long patience) {
        try {
            return !Poll.ready(List.of(new Fd(0)), patience).isEmpty() && System.in.available() > 0;
        } catch (IOException e) {
            return false;
        }
    }

    public static void refuseQueueFeatures(JobRequest job) {
        Map<String, Boolean> features = new TreeMap<>(Map.of(
                "--priority",
                job.get(JobSettings.PRIORITY) != 0,
                "--after",
                !job.get(JobSettings.AFTER).isEmpty(),
                "--after-any",
                !job.get(JobSettings.AFTER_ANY).isEmpty(),
                "--after-each",
                job.settings().has(JobSettings.AFTER_EACH),
                "--preemptible",
                job.terms().policy().has(JobSettings.PREEMPTIBLE),
                "--on",
                !job.terms().policy().host().isEmpty(),
                "--snapshot",
                job.get(JobSettings.SNAPSHOT)));
        features.forEach((flag, given) -> {
            if (given) {
                throw new UsageException(
                        flag + " needs the queue, and a shared directory has none; leave out one of the two");
            }
        });
    }
}
