package dev.stoker.agent;

import dev.stoker.model.Job;
import dev.stoker.process.Launcher;
import java.nio.file.Path;
import java.util.Collection;

/** The launcher of each job that an agent serves. */
final class Launchers {
    Launchers(Path directory, AgentListener listener) {}

    Launcher of(Job job) {
        return Launcher.COLD;
    }

    void keepFor(Collection<ServedJob> served) {}
}
