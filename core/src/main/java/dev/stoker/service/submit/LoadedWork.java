package dev.stoker.service.submit;

import dev.stoker.input.CommandReader;
import dev.stoker.input.ParamsReader;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Command;
import dev.stoker.model.Draws;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Law;
import dev.stoker.model.Limits;
import dev.stoker.model.Shell;
import dev.stoker.model.Shuffle;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Selection;
import dev.stoker.source.InputSpool;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job's tasks, read and checked but not yet stored. */
public final class LoadedWork implements AutoCloseable {
    private static final int TITLE_LENGTH = 200;

    private final WorkRequest request;
    private final Workspace workspace;
    private final InputSpool spool;
    private final PlaceholderCheck placeholders = new PlaceholderCheck();
    private Work work;
    private int tasks;
    private @Nullable Inputs leadersInputs;
    private List<String> inherited = List.of();
    private @Nullable CommandReader stream;

    /** What becomes of commands that come through a pipe. */
    enum Pipe {
        READ_WHOLE,
        /** They are left to arrive later. */
        STREAMED
    }

    private LoadedWork(WorkRequest request, Workspace workspace) {
        this.request = request;
        this.workspace = workspace;
        spool = new InputSpool(() -> workspace.home().prepare().directory());
        work = new Work(request.template(), List.of(), 1, request.sweep().axes(), null, request.verbatim(), null);
    }

    static LoadedWork load(Workspace workspace, JobRequest request, Pipe pipe) {
        return load(workspace, request, loaded -> {
            if (request.settings().has(JobSettings.AFTER_EACH)) {
                loaded.follow(request);
            } else {
                loaded.read(request, pipe);
            }
        });
    }

    /** What is to be added to {@code job}. Its commands may use that job's parameters, and it can declare no others. */
    static LoadedWork loadAddition(Workspace workspace, JobRequest request, Job job) {
        return load(workspace, request, loaded -> {
            List<String> known = job.spec().work().names();
            loaded.inherited = known;
            loaded.readCommands(request, false);
            loaded.readTable();
            loaded.work.names().stream()
                    .filter(name -> !known.contains(name))
                    .findFirst()
                    .ifPresent(name -> {
                        throw new UsageException("job " + job.id() + " has no parameter " + Text.printable(name)
                                + (known.isEmpty() ? "" : "; it has " + String.join(", ", known)));
                    });
            loaded.placeholders.review(loaded.names(), true).forEach(workspace::note);
            loaded.count(false);
        });
    }

    private static LoadedWork load(Workspace workspace, JobRequest request, Consumer<LoadedWork> steps) {
        LoadedWork loaded = new LoadedWork(request.work(), workspace);
        try {
            steps.accept(loaded);
            return loaded;
        } catch (RuntimeException e) {
            loaded.close();
            throw e;
        }
    }

    /** Gives each task's command, as a line of bash, to {@code printer} until it returns false. */
    public static void dryRun(Workspace workspace, JobRequest request, Predicate<String> printer) {
        try (LoadedWork loaded = load(workspace, request, Pipe.READ_WHOLE)) {
            Predicate<Work.Point> skipped =
                    request.resume() ? Resumption.preview(workspace, loaded.work) : point -> false;
            Inputs inputs = loaded.inputs();
            for (int index = 0; index < loaded.tasks; index++) {
                Work.Point point = loaded.work.point(index, inputs);
                if (!skipped.test(point)
                        && !printer.test(point.command(Map.of("task", Integer.toString(index)))
                                .shellLine())) {
                    return;
                }
            }
        }
    }

    Work work() {
        return work;
    }

    int tasks() {
        return tasks;
    }

    InputSpool spool() {
        return spool;
    }

    /** The pipe whose lines are still to come. */
    @Nullable
    CommandReader stream() {
        return stream;
    }

    /** The same for the same tasks in the same order; empty for a stream. */
    String digest() {
        return stream != null ? "" : spool.digest(SpecJson.of(work) + " " + tasks);
    }

    String title() {
        Command template = work.template();
        String title = template != null ? template.shellLine() : displayName(request.file());
        return title.substring(0, Math.min(title.length(), TITLE_LENGTH));
    }

    /** The first task's command, if there is one yet. */
    Optional<Command> firstCommand() {
        return tasks == 0
                ? Optional.empty()
                : Optional.of(work.point(0, inputs()).command(Map.of()));
    }

    @Override
    public void close() {
        spool.close();
    }

    private Inputs inputs() {
        return leadersInputs != null ? leadersInputs : spool.inputs();
    }

    private void read(JobRequest job, Pipe pipe) {
        readCommands(job, pipe == Pipe.STREAMED);
        readTable();
        placeholders.review(names(), stream == null).forEach(workspace::note);
        count(job.resume());
    }

    /** Takes the points of the job of {@code --after-each}. */
    private void follow(JobRequest job) {
        Command template = request.template();
        if (template == null || !request.sweep().equals(WorkRequest.Sweep.NONE)) {
            throw new UsageException(
                    "--after-each takes its parameters from the other job; give it one command, with -c or after --, and no sweep");
        }
        Selection named = Selection.of(new Inspector(workspace), job.get(JobSettings.AFTER_EACH));
        if (!named.isWhole()) {
            throw new UsageException("--after-each takes a whole job; to wait for " + named + ", use --after");
        }
        Job leader = named.handle().inQueue("--after-each").job();
        if (leader.streaming()) {
            throw new UsageException("job " + leader.id()
                    + " is still reading commands from a pipe, so --after-each cannot follow it yet");
        }
        readCommands(job, false);
        work = leader.spec().work().withTemplate(template).withLeader(leader.id());
        tasks = leader.tasks();
        leadersInputs = workspace.jobs().inputs(leader.id());
        // Each task has its own leader, so it need not use every parameter.
        placeholders.review(work.names(), false).forEach(workspace::note);
    }

    private void readCommands(JobRequest job, boolean mayStream) {
        Command template = request.template();
        String name = displayName(request.file());
        boolean isFile = template == null && Files.isRegularFile(place(request.file()));
        CommandCheck check = new CommandCheck(job, name, isFile, workspace::note);
        if (template != null) {
            checkLength(template, "the command");
            template.pieces().forEach(placeholders::see);
            check.seeTemplate(template);
            return;
        }
        if (name.endsWith(".py") && Files.isRegularFile(OsPaths.of(name))) {
            throw new UsageException(name + " is a Python script, and a FILE holds a bash command on each line;"
                    + " to run it, write -- python3 " + Shell.quote(name));
        }
        InputStream in = open(request.file());
        CommandReader reader = new CommandReader(in, name, check);
        if (mayStream && (!isFile || request.verbatim()) && !request.sweep().isRandom() && !isNull(request.file())) {
            stream = reader;
            return;
        }
        try (in) {
            for (String line = reader.next(); line != null; line = reader.next()) {
                if (spool.count(Inputs.Kind.LINES) == Limits.TASKS) {
                    throw Limits.tooManyTasks();
                }
                placeholders.see(line);
                spool.add(Inputs.Kind.LINES, line);
            }
        } catch (IOException e) {
            throw unreadable(name, e);
        }
        if (spool.count(Inputs.Kind.LINES) == 0) {
            throw new UsageException(name + " has no commands; "
                    + (request.file().equals(WorkRequest.STDIN)
                            ? "give a FILE, -c LINE or -- PROGRAM, or pipe commands in"
                            : "write one bash command on each line"));
        }
    }

    private void readTable() {
        String path = request.sweep().table();
        if (path == null) {
            return;
        }
        if (path.equals(WorkRequest.STDIN)
                && request.template() == null
                && request.file().equals(path)) {
            throw new UsageException("stdin can give the commands or --params, but not both");
        }
        String name = displayName(path);
        try (InputStream in = open(path)) {
            ParamsReader.Table table = ParamsReader.read(in, name, placeholders.seen(), cells -> {
                String row = String.join(Inputs.CELL_SEPARATOR, cells);
                if (row.length() > Limits.COMMAND_BYTES) {
                    throw Limits.commandTooLong(name + ", row " + (spool.count(Inputs.Kind.ROWS) + 1));
                }
                spool.add(Inputs.Kind.ROWS, row);
            });
            table.notes().forEach(note -> workspace.note(name + ": " + note));
            work = new Work(work.template(), table.columns(), table.rows(), work.axes(), null);
            placeholders
                    .undeclared(names())
                    .forEach(word -> workspace.note(
                            "warning: " + name + " has no column for {" + word + "}, which stays as typed"));
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }

    /** All parameters, also before the random ones are drawn. */
    private List<String> names() {
        List<String> own = Stream.concat(request.sweep().laws().stream().map(Law::name), work.names().stream())
                .toList();
        return Stream.concat(own.stream(), inherited.stream().filter(name -> !own.contains(name)))
                .toList();
    }

    private void count(boolean resume) {
        WorkRequest.Sweep sweep = request.sweep();
        long seed = sweep.isRandom() ? seed(resume) : 0;
        if (!sweep.laws().isEmpty()) {
            work = work.withDraws(new Draws(sweep.laws(), seed, (int) sampled(Draws.distinct(sweep.laws()))));
        }
        long points = work.points(work.template() != null ? 1 : spool.count(Inputs.Kind.LINES));
        long wanted = sweep.laws().isEmpty() && sweep.samples() > 0 ? sampled(points) : points;
        if (wanted > Limits.TASKS || (stream != null && work.points(1) > Limits.TASKS)) {
            throw Limits.tooManyTasks();
        }
        tasks = (int) wanted;
        if (sweep.shuffles()) {
            work = work.withShuffle(new Shuffle(seed, points));
        }
        if (sweep.isRandom() && sweep.seed() == null) {
            workspace.note("the points are drawn with --seed " + seed);
        }
        firstCommand().ifPresent(command -> checkLength(command, "the first task"));
    }

    private long sampled(long points) {
        int samples = request.sweep().samples();
        if (samples > points) {
            workspace.note("--samples " + samples + " is more than the " + Text.count(points, "point")
                    + " there are; all of them run");
        }
        return Math.min(samples, points);
    }

    /** A job that resumes takes the seed of the latest one with its command, and preferably with its laws. */
    private long seed(boolean resume) {
        Long given = request.sweep().seed();
        if (given != null) {
            return given;
        }
        Optional<Long> drawnByAgent =
                Receipts.stored(workspace).flatMap(job -> job.spec().work().seed());
        if (drawnByAgent.isPresent()) {
            return drawnByAgent.get();
        }
        List<Job> earlier = resume ? workspace.jobs().submittedIn(Self.directory()) : List.of();
        Set<Law> laws = Set.copyOf(request.sweep().laws());
        return earlier.stream()
                .filter(job -> job.spec().title().equals(title()))
                .map(job -> job.spec().work())
                .sorted(Comparator.comparing(theirs -> !laws.equals(
                        theirs.draws() == null
                                ? Set.of()
                                : Set.copyOf(theirs.draws().laws()))))
                .flatMap(theirs -> theirs.seed().stream())
                .findFirst()
                .orElseGet(() -> ThreadLocalRandom.current().nextLong(1_000_000_000));
    }

    private static void checkLength(Command command, String what) {
        int bytes = command.pieces().stream()
                        .mapToInt(piece -> Text.encode(piece).length + 1)
                        .sum()
                - 1;
        if (bytes > Limits.COMMAND_BYTES) {
            throw Limits.commandTooLong(what);
        }
    }

    private static InputStream open(String file) {
        if (file.equals(WorkRequest.STDIN)) {
            return new FileInputStream(FileDescriptor.in);
        }
        Path path = OsPaths.of(file);
        try {
            BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
            if (attributes.isDirectory()) {
                throw new UsageException(file + " is a directory; give a file");
            }
            if (attributes.size() > Limits.INPUT_BYTES) {
                throw new UsageException(file + " is larger than 1 GiB, the limit for an input file; split it");
            }
            // Unlike a channel, this stream can tell how much a pipe has ready.
            return attributes.isRegularFile() ? Files.newInputStream(path) : openPipe(path);
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    private static InputStream openPipe(Path path) throws IOException {
        return path.toString().equals(OsPaths.text(path))
                ? new FileInputStream(path.toFile())
                : Files.newInputStream(path);
    }

    private static UsageException unreadable(String file, IOException cause) {
        boolean isProgram = cause instanceof NoSuchFileException
                && OsPaths.program(file, Self.environment(), OsPaths.of(".")).isPresent();
        return new UsageException(
                "cannot read " + file + ": " + Errno.words(cause)
                        + (isProgram
                                ? "; to run that program, put -- before it"
                                : cause instanceof NoSuchFileException && file.contains(" ")
                                        ? "; to run a bash line, put -c before it"
                                        : ""),
                cause);
    }

    /** Under cron or nohup, a forgotten FILE must not pass for a stream that ended well. */
    public static boolean isNull(String file) {
        try {
            return Files.isSameFile(place(file), Path.of("/dev/null"));
        } catch (IOException e) {
            return false;
        }
    }

    private static Path place(String file) {
        return OsPaths.of(file.equals(WorkRequest.STDIN) ? "/dev/stdin" : file);
    }

    private static String displayName(String file) {
        return file.equals(WorkRequest.STDIN) ? "stdin" : file;
    }

    /** Whether something was piped or redirected to stdin. */
    public static boolean hasRedirectedStdin() {
        try {
            Path stdin = place(WorkRequest.STDIN);
            return Files.size(stdin) > 0
                    || Files.readSymbolicLink(Path.of("/proc/self/fd/0"))
                            .toString()
                            .startsWith("pipe:");
        } catch (IOException e) {
            return false;
        }
    }
}
