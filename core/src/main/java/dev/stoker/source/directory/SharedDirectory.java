package dev.stoker.source.directory;

import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Inputs;
import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.source.InputSpool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/** The files of a shared directory. */
public final class SharedDirectory {
    /** Where a pool's jobs go, under the working directory, unless the user names a place. */
    public static final String DEFAULT_PARENT = ".stoker";

    static final int FOLDER_TASKS = 256;

    private static final String MANIFEST = "stoker.json";

    private final Path root;
    private final String name;

    /** {@code name} is the directory as the user wrote it. */
    public SharedDirectory(String name) {
        this.name = name.replaceFirst("(?<=.)/+$", "");
        Path path = OsPaths.of(name);
        try {
            // The way to the directory is the user's own, links and all.
            root = Files.exists(path) ? path.toRealPath() : path;
        } catch (IOException e) {
            throw Errno.failure("open", path, e);
        }
    }

    public Path root() {
        return root;
    }

    /** With a slash, so that it cannot be taken for a job's name. */
    public String name() {
        return name.contains("/") ? name : "./" + name;
    }

    public Optional<Manifest> manifest() {
        Path file = root.resolve(MANIFEST);
        return Files.isDirectory(root)
                ? SharedFiles.read(SharedFiles.refuseLink(file)).map(text -> Manifest.parse(text, OsPaths.text(file)))
                : Optional.empty();
    }

    public Manifest requireManifest() {
        return manifest()
                .orElseThrow(() -> new UsageException(name() + " holds no job; start one with `stoker run --shared "
                        + Shell.quote(name()) + "` and its commands"));
    }

    /** The manifest of a directory that must hold a job. */
    public Manifest existing() {
        return manifest()
                .orElseThrow(() -> new UsageException(name() + " holds no job; start one with `stoker run --shared "
                        + Shell.quote(name()) + "` and its commands"));
    }

    /** Makes the directory and checks its file system. */
    public void prepare(Consumer<String> warnings) {
        if (Files.exists(root) && !Files.isDirectory(root)) {
            throw new UsageException("--shared " + name + " is a file; give a directory");
        }
        SharedFiles.check(SharedFiles.folderWithParents(root), warnings);
    }

    /** Stores the job unless there is one, and returns the one that is there. */
    public Manifest publish(Manifest manifest, InputSpool spool) {
        Optional<Manifest> existing = manifest();
        if (existing.isPresent()) {
            return existing.get();
        }
        if (hasRemains()) {
            // This machine's cache may hide the manifest of a job that another has just begun.
            for (int tries = 0;
                    tries < 50 && Disk.isNetworked(root) && manifest().isEmpty();
                    tries++) {
                Poll.pause(100);
            }
            return manifest()
                    .orElseThrow(
                            () -> new UsageException(
                                    name() + " has no " + MANIFEST
                                            + ", but holds the results or logs of an earlier job, which a new one would show as its own\nRemove its tasks/, logs/ and metrics/, or choose another directory."));
        }
        InputFile.write(inputFile(manifest), spool);
        Path file = root.resolve(MANIFEST);
        if (SharedFiles.create(file, manifest.json() + "\n")) {
            return manifest;
        }
        // This machine may remember for a while that the file was not there.
        for (int tries = 0; tries < 600 && manifest().isEmpty(); tries++) {
            Poll.pause(100);
        }
        return manifest().orElseThrow(() -> new StorageException(OsPaths.text(file) + " exists and cannot be read"));
    }

    /** Refuses a job that someone else could have written, since joining it runs its commands as this user. */
    public void requireOwn(Manifest manifest) {
        for (Path path : List.of(root, root.resolve(MANIFEST), inputFile(manifest))) {
            try {
                Map<String, Object> file = Files.readAttributes(path, "unix:uid,mode", LinkOption.NOFOLLOW_LINKS);
                boolean foreign = !Objects.equals(file.get("uid"), Self.uid());
                if (foreign || (file.get("mode") instanceof Integer mode && (mode & 0x12) != 0)) {
                    throw new UsageException(OsPaths.text(path) + (foreign ? " belongs to" : " can be written by")
                            + " another user, who could choose what you run\nGive the job's command to join it"
                            + (foreign ? "." : ", or use chmod go-w."));
                }
            } catch (IOException e) {
                throw Errno.failure("examine", path, e);
            }
        }
    }

    public Inputs inputs(Manifest manifest) {
        return InputFile.open(inputFile(manifest));
    }

    Path requests() {
        return root.resolve("requests");
    }

    Path machines() {
        return root.resolve("machines");
    }

    Path metrics() {
        return root.resolve("metrics");
    }

    Path tasks() {
        return root.resolve("tasks");
    }

    /** Has an empty file for each task with a noteworthy attempt, so that a summary need not read every task. */
    Path noteworthy() {
        return root.resolve("noteworthy");
    }

    Path folder(int index) {
        return tasks().resolve(Integer.toString(index / FOLDER_TASKS));
    }

    Path log(int index, int number) {
        return root.resolve("logs/" + index / FOLDER_TASKS + "/" + index + "." + number + ".log");
    }

    Path step(int index, int step) {
        return folder(index).resolve(index + "." + step);
    }

    /** Lets a listing show that a task has succeeded, without reading its steps. */
    Path doneMarker(int index) {
        return folder(index).resolve(index + ".done");
    }

    /** A step that cannot be read counts as a claim by nobody, which goes stale like any other. */
    TaskRecord read(int index, int step) {
        if (step == 0) {
            return TaskRecord.UNTOUCHED;
        }
        try {
            return TaskRecord.parse(
                    step,
                    SharedFiles.read(step(index, step)).orElse(""),
                    new TaskId(0, index, name()),
                    number -> OsPaths.text(log(index, number)));
        } catch (Json.MalformedException damaged) {
            // A stray file with a large number has no steps before it.
            TaskRecord before = read(index, SharedFiles.exists(step(index, step - 1)) ? step - 1 : 0);
            return new TaskRecord(step, "", before.retryState().in(TaskState.RUNNING), before.attempt());
        }
    }

    /** Says whether this step is the one that counts. */
    boolean append(int index, TaskRecord record) {
        Attempt attempt = record.attempt();
        if (attempt != null && attempt.isNoteworthy()) {
            SharedFiles.create(SharedFiles.folder(noteworthy()).resolve(Integer.toString(index)), "");
        }
        boolean won = SharedFiles.create(step(index, record.step()), record.text());
        if (won && record.state() == TaskState.SUCCEEDED) {
            try {
                SharedFiles.openNew(doneMarker(index)).close();
            } catch (IOException e) {
                // Without its marker, the task's last step is read instead.
            }
        }
        return won;
    }

    void prepareFolder(int index) {
        SharedFiles.folder(tasks());
        SharedFiles.folder(folder(index));
    }

    private boolean hasRemains() {
        return Disk.attributes(step(0, 1)).isPresent()
                || Disk.attributes(log(0, 1)).isPresent()
                || Disk.attributes(metrics()).isPresent();
    }

    private Path inputFile(Manifest manifest) {
        return root.resolve("inputs-" + manifest.inputs());
    }
}
