package dev.stoker.warm;

import dev.stoker.model.Command;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.process.Keeper;
import dev.stoker.process.Launcher;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Has the keeper run a small client in place of each Python task. The client asks a warm parent to fork the task, and
 * exits as the task does. The parents of a job live until this launcher's end of their named pipe is closed.
 */
public final class WarmLauncher implements Launcher {
    private static final String JOB_FOLDER = "job-";
    private static final int MOST_NOTICES = 5;

    private final List<String> client;
    private final Path folder;
    private final Fd notices;
    private final Relay relay;
    private final Set<String> heard = new HashSet<>();
    private final List<String> unsaid = new ArrayList<>();

    /** @throws StorageException if nothing can be written under {@code directory} */
    public WarmLauncher(Path directory) {
        Path code = Helper.unpack(directory);
        Disk.list(directory).stream().filter(WarmLauncher::isAbandoned).forEach(WarmLauncher::discard);
        folder = Disk.privateDirectory(
                directory.resolve(JOB_FOLDER + Self.pid() + "-" + Long.toHexString(Marks.fresh())));
        notices = Fd.namedPipe(folder.resolve("notices"));
        client = List.of("-E", "-S", "-c", Helper.START, OsPaths.text(code), OsPaths.text(folder));
        relay = new Relay(folder);
    }

    /** Why none of the job's tasks could be forked warm; nothing if some may be. */
    public static Optional<String> obstacle(Job job) {
        if (!job.spec().policy().get(JobSettings.IMAGE).isEmpty()) {
            return Optional.of("each task has its own container");
        }
        if (job.tasks() <= 1 && !job.streaming()) {
            return Optional.of("a single task gains nothing");
        }
        return Optional.ofNullable(job.spec().work().template()).flatMap(PythonCommand::obstacle);
    }

    @Override
    public Command prepare(Command command, Map<String, String> environment) {
        Optional<String> obstacle = PythonCommand.obstacle(command).or(() -> PythonCommand.obstacle(environment));
        obstacle.ifPresent(reason -> hear("a task starts cold, because " + reason));
        return obstacle.isPresent() ? command : PythonCommand.withArguments(command, client);
    }

    /** A shell line or a set-up in front of the client must run for each task, so no relay may take their place. */
    @Override
    public Keeper.Order order(List<String> arguments, Map<String, String> environment, Place place) {
        Optional<Path> program = Collections.indexOfSubList(arguments, client) == 1
                ? Relay.program(arguments.getFirst(), environment)
                : Optional.empty();
        if (program.isEmpty()) {
            return new Keeper.Order(arguments, place.variables(), "");
        }
        List<String> typed = new ArrayList<>(arguments);
        typed.subList(1, 1 + client.size()).clear();
        List<String> staying = new ArrayList<>(arguments);
        staying.set(arguments.indexOf(Helper.START), Relay.startAndStay(program.get()));
        return new Keeper.Order(staying, place.variables(), relay.ask(typed, environment, place.variables()));
    }

    @Override
    public List<String> notices() {
        Text.decode(notices.readAll()).lines().forEach(this::hear);
        List<String> fresh = List.copyOf(unsaid);
        unsaid.clear();
        return fresh;
    }

    @Override
    public void close() {
        notices.close();
        discard(folder);
    }

    private void hear(String notice) {
        if (heard.size() < MOST_NOTICES && heard.add(notice)) {
            unsaid.add("--warm: " + Text.printable(notice));
        }
    }

    private static boolean isAbandoned(Path entry) {
        String name = String.valueOf(entry.getFileName());
        return name.matches(JOB_FOLDER + "\\d{1,9}-.*")
                && Processes.stat(Integer.parseInt(name.split("-", -1)[1]))
                        .filter(Processes.Stat::alive)
                        .isEmpty();
    }

    private static void discard(Path jobFolder) {
        try {
            Disk.removeTree(jobFolder);
        } catch (StorageException e) {
            // A client has just added a file. A later launcher removes the folder once this process has gone.
        }
    }
}
