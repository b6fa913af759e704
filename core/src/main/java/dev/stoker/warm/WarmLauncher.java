package dev.stoker.warm;

import dev.stoker.model.Command;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.process.Launcher;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Has the keeper run a small client in place of each Python task. The client asks a warm parent to fork the task, and
 * exits as the task does. The parents of a job live until this launcher's end of their named pipe is closed.
 */
public final class WarmLauncher implements Launcher {
    private static final String JOB_FOLDER = "job-";
    private static final int MOST_NOTICES = 5;

    private final Path code;
    private final Path folder;
    private final Fd notices;
    private final Set<String> said = new HashSet<>();

    /** @throws StorageException if nothing can be written under {@code directory} */
    public WarmLauncher(Path directory) {
        code = Helper.unpack(directory);
        Disk.list(directory).stream().filter(WarmLauncher::isAbandoned).forEach(WarmLauncher::discard);
        folder = Disk.privateDirectory(
                directory.resolve(JOB_FOLDER + Self.pid() + "-" + Long.toHexString(Marks.fresh())));
        notices = Fd.namedPipe(folder.resolve("notices"));
    }

    @Override
    public List<String> arguments(Command command, Map<String, String> environment) {
        boolean cold = PythonCommand.obstacle(command)
                .or(() -> PythonCommand.obstacle(environment))
                .isPresent();
        List<String> client = List.of("-E", "-S", "-c", Helper.START, OsPaths.text(code), OsPaths.text(folder));
        return COLD.arguments(cold ? command : PythonCommand.withArguments(command, client), environment);
    }

    @Override
    public List<String> notices() {
        List<String> fresh = new ArrayList<>();
        for (String line : Text.decode(notices.readAll()).lines().toList()) {
            if (said.size() < MOST_NOTICES && said.add(line)) {
                fresh.add("--warm: " + Text.printable(line));
            }
        }
        return fresh;
    }

    @Override
    public void close() {
        notices.close();
        discard(folder);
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
