package dev.stoker.service;

import dev.stoker.call.CallFile;
import dev.stoker.call.CallMain;
import dev.stoker.call.Reply;
import dev.stoker.call.StaticCall;
import dev.stoker.call.Wire;
import dev.stoker.model.Attempt;
import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.io.NotSerializableException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A function and its items in a private directory, from which tasks read them and to which they reply. */
final class FunctionCall implements AutoCloseable {
    private static final String PREFIX = "call-";
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int SECRET_BYTES = 16;
    private static final long LEFTOVER_AGE = Units.HOUR;
    /** Another machine may have its Java elsewhere. */
    private static final String ANY_JAVA = "[ -x \"$0\" ] && exec \"$0\" \"$@\"; exec java \"$@\"";

    private final Path directory;
    private final byte[] secret = random();
    private final int tasks;
    private final List<ClassLoader> loaders;

    FunctionCall(Path parent, CallRequest request, List<String> jvmOptions) {
        directory = parent.resolve(PREFIX + HexFormat.of().formatHex(random()));
        tasks = request.items().size();
        Set<Class<?>> used = new LinkedHashSet<>();
        byte[] body = serialize(request.body(), "the function captures", used);
        List<byte[]> items = request.items().stream()
                .map(item -> serialize(item, "an item holds", used))
                .toList();
        try {
            Files.createDirectories(parent);
            Disk.privateDirectory(directory);
            CallFile.write(
                    directory.toFile(),
                    secret,
                    StaticCall.write(request.function()).orElse(body),
                    items);
            CallClasses classes = new CallClasses(directory.resolve("classes"), used);
            Files.write(directory.resolve("options"), Text.encode(JvmOptions.file(classes.classPath(), jvmOptions)));
            loaders = classes.loaders().reversed();
        } catch (IOException e) {
            close();
            throw Errno.failure("write", directory, e);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    static Path parentIn(Home home) {
        return home.directory().resolve("calls");
    }

    /** Removes the calls whose program died before it could, once their jobs have ended. */
    static void removeLeftovers(Workspace workspace) {
        long before = System.currentTimeMillis() - LEFTOVER_AGE;
        List<Path> old = new ArrayList<>(Disk.list(parentIn(workspace.home())));
        old.removeIf(path -> Disk.attributes(path)
                .filter(file -> file.lastModifiedTime().toMillis() < before)
                .isEmpty());
        if (!old.isEmpty() && !workspace.isLab()) {
            for (Job job : workspace.jobs().latest(Integer.MAX_VALUE)) {
                Command command = job.spec().work().template();
                if (command != null && (!job.isFinished() || job.finishedAt() > before)) {
                    old.removeIf(path -> command.shellLine().contains(String.valueOf(path.getFileName())));
                }
            }
            old.forEach(FunctionCall::remove);
        }
    }

    WorkRequest work(boolean mayRunElsewhere) {
        String place = OsPaths.text(directory);
        List<String> command = new ArrayList<>(mayRunElsewhere ? List.of("bash", "--norc", "-c", ANY_JAVA) : List.of());
        command.addAll(List.of(
                System.getProperty("java.home") + "/bin/java",
                "@" + place + "/options",
                CallMain.class.getName(),
                place,
                "{item}"));
        Axis items = new Axis("item", List.of(new Axis.Range(0, 1, tasks, 0)));
        return sweep(new Command.Argv(command), List.of(items));
    }

    static WorkRequest sweep(Command command, List<Axis> axes) {
        return new WorkRequest(command, WorkRequest.STDIN, axes, null, 0, false, null, false);
    }

    /** The results in order, or the failure that ended the job. */
    List<@Nullable Object> results(Desk.Ended ended) {
        Task culprit = ended.culprit();
        if (culprit != null) {
            throw failure(culprit, ended.lastLines());
        }
        List<@Nullable Object> results = new ArrayList<>();
        for (Task task : ended.tasks()) {
            try {
                results.add(Wire.read(
                        reply(task)
                                .orElseThrow(() -> new CallFailure(
                                        task, describe(task, "exited without a result", List.of()), null)),
                        loaders));
            } catch (IOException | ClassNotFoundException e) {
                throw new StokerException("cannot read the result of task " + task.id() + ": " + e, e);
            }
        }
        return Collections.unmodifiableList(results);
    }

    @Override
    public void close() {
        remove(directory);
    }

    private static void remove(Path directory) {
        try {
            Disk.removeTree(directory);
        } catch (StorageException e) {
            // The results matter more than the space.
        }
    }

    private CallFailure failure(Task task, List<String> lines) {
        Attempt latest = task.latest();
        Ending ending = latest == null ? null : latest.ending();
        Optional<byte[]> reply = task.state() == TaskState.FAILED ? reply(task) : Optional.empty();
        Throwable thrown = null;
        try {
            if (reply.isPresent() && Wire.read(reply.get(), loaders) instanceof Throwable found) {
                thrown = found;
            }
        } catch (IOException | ClassNotFoundException | RuntimeException e) {
            // The log has it as text.
        }
        String how = task.state() == TaskState.FAILED && ending != null
                ? "failed with " + ending.outcome().describe()
                : "ended as " + task.state().words();
        return new CallFailure(task, describe(task, how, lines), thrown);
    }

    private Optional<byte[]> reply(Task task) {
        return new Reply(directory.toFile(), secret, task.id().index(), task.attempts()).read();
    }

    private static String describe(Task task, String how, List<String> lines) {
        return "task " + task.id() + " " + how
                + (task.latest() == null ? "" : "; `stoker logs " + task.id() + "` shows its output")
                + lines.stream().map(line -> "\n  " + line).collect(Collectors.joining());
    }

    private static byte[] serialize(@Nullable Object value, String subject, Set<Class<?>> used) {
        try {
            return Wire.write(value, used);
        } catch (NotSerializableException e) {
            throw new UsageException(subject + " a " + e.getMessage() + ", which is not serializable", e);
        } catch (IOException e) {
            throw new UsageException(subject + " something that cannot be serialized: " + e, e);
        }
    }

    private static byte[] random() {
        byte[] bytes = new byte[SECRET_BYTES];
        RANDOM.nextBytes(bytes);
        return bytes;
    }
}
