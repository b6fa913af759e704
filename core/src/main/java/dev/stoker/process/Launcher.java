package dev.stoker.process;

import dev.stoker.model.Command;
import java.util.List;
import java.util.Map;

/** How the tasks of one job are started. Whatever the way, a {@link Keeper} runs the command and notes the exit status. */
public interface Launcher extends AutoCloseable {
    /** Each task is a new process, started as a shell would start it. */
    Launcher COLD = (command, _) -> command;

    /** What the keeper is to run in place of the task's command. */
    Command prepare(Command command, Map<String, String> environment);

    /** What the user should hear of since the last call. */
    default List<String> notices() {
        return List.of();
    }

    /** No more tasks will be started. Those that run go on. */
    @Override
    default void close() {}
}
