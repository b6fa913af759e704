package dev.stoker.process;

import dev.stoker.model.Command;
import dev.stoker.model.Device;
import java.util.List;
import java.util.Map;

/** How the tasks of one job are started. Whatever the way, a {@link Keeper} runs the command and notes the exit status. */
public interface Launcher extends AutoCloseable {
    /** Each task is a new process, started as a shell would start it. */
    Launcher COLD = (command, _) -> command;

    /** What the keeper is to run in place of the task's command. */
    Command prepare(Command command, Map<String, String> environment);

    /** What one task has been given. {@code variables} are those that its keeper adds to the job's. */
    record Place(long mark, List<Device> devices, List<Integer> cpus, Map<String, String> variables) {}

    /** What the keeper is to run around the arguments of the prepared command, which include its shell and set-up. */
    default List<String> enclose(List<String> arguments, Map<String, String> environment, Place place) {
        return arguments;
    }

    /** All that the keeper is told of the task. */
    default Keeper.Order order(List<String> arguments, Map<String, String> environment, Place place) {
        return new Keeper.Order(enclose(arguments, environment, place), place.variables(), "");
    }

    /** What the user should hear of since the last call. */
    default List<String> notices() {
        return List.of();
    }

    /** No more tasks will be started. Those that run go on. */
    @Override
    default void close() {}
}
