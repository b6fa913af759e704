package dev.stoker.service.embed;

import dev.stoker.call.CallFile;
import dev.stoker.call.CallMain;
import dev.stoker.call.Reply;
import dev.stoker.call.StaticCall;
import dev.stoker.call.Wire;
import dev.stoker.model.Attempt;
import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.Ending;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.service.submit.WorkRequest;
import java.io.IOException;
import java.io.NotSerializableException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A function and its items in a private directory, from which tasks read them and to which they reply. */
final class FunctionCall implements AutoCloseable {

    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int SECRET_BYTES = 16;

    /** Another machine may have its Java elsewhere. */
    private static final String ANY_JAVA = "[ -x \"$0\" ] && exec \"$0\" \"$@\"; exec java \"$@\"";

    private final Path directory;
    private final Consumer<Path> disposal;
    private final boolean mayRunElsewhere;
    private final byte[] secret = random();
    private final int tasks;
    private final List<ClassLoader> loaders;

    FunctionCall(
            CallFolders folders, Path parent, boolean mayRunElsewhere, CallRequest request, List<String> jvmOptions) {
        this.mayRunElsewhere = mayRunElsewhere;
        // Only in a home is a spare one removed if this program dies.
        disposal = mayRunElsewhere ? CallFolders::remove : folders::recycle;
        tasks = request.items().size();
        Set<Class<?>> used = new LinkedHashSet<>();
        byte[] body = serialize(request.body(), "the function captures", used);
        List<byte[]> items = request.items().stream()
                .map(item -> serialize(item, "an item holds", used))
                .toList();
        try {
            directory = folders.make(parent);
        } catch (IOException e) {
            throw Errno.failure("write", parent, e);
        }
        try {
            CallFile.write(
                    directory.toFile(),
                    secret,
                    StaticCall.write(request.function()).orElse(body),
                    items);
            CallClasses classes = new CallClasses(CallFolders.runnerIn(directory), directory.resolve("classes"), used);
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

    WorkRequest work() {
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
        return WorkRequest.of(command, WorkRequest.Sweep.over(axes));
    }

    /** The results in order, or the failure that ended the job. */
    List<@Nullable Object> results(JobTracker.Ended ended) {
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
        disposal.accept(directory);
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
