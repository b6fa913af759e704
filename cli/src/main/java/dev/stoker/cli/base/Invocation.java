package dev.stoker.cli.base;

import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.os.Handover;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.service.daemon.LabSetup;
import dev.stoker.service.home.Home;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.view.Console;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call of the command line. */
public final class Invocation implements AutoCloseable {
    private final List<String> arguments;
    private final @Nullable List<String> program;
    private final Console console;
    private volatile Consumer<String> notes;
    private Map<String, String> environment = Self.environment();
    private @Nullable String queue;
    private boolean embedded;
    private @Nullable Workspace workspace;
    private @Nullable Workspace agent;

    public Invocation(List<String> arguments, @Nullable List<String> program, Console console) {
        this.arguments = arguments;
        this.program = program;
        this.console = console;
        notes = console::note;
    }

    /** {@code url} is that of {@code --queue}. A drop-in works on this machine, whatever the queue. */
    public void chooseQueue(@Nullable String url, boolean dropIn) {
        queue = url;
        embedded = dropIn;
        if (url != null) {
            environment = LabSetup.withQueue(environment, url, console::note);
        }
    }

    /** For a command that was handed to the agent that has this workspace. */
    public void runInside(Workspace server) {
        agent = server;
    }

    public int run(Verb verb) {
        if (program != null && !verb.takesProgram()) {
            throw new UsageException("only run, submit and exec take a program after --");
        }
        if (program != null && program.isEmpty()) {
            throw new UsageException("a program must follow --");
        }
        return verb.run(this);
    }

    /** What follows {@code --}, if that is there. */
    public @Nullable List<String> program() {
        return program;
    }

    public Console console() {
        return console;
    }

    /** While progress is drawn, notes must go through whoever draws it. */
    public void sendNotesTo(Consumer<String> receiver) {
        notes = receiver;
    }

    public Workspace workspace() {
        if (workspace == null) {
            Consumer<String> latest = note -> notes.accept(note);
            Workspace named = agent == null
                    ? new Workspace(Home.of(environment), environment, latest)
                    : agent.forHandover(environment, latest);
            workspace = embedded ? named.embedded() : named;
        }
        return workspace;
    }

    public Inspector inspector() {
        return new Inspector(workspace()).settled();
    }

    /** The command as the user typed it, with {@code --resume}. */
    public String resumeCommand() {
        List<String> words = new ArrayList<>(arguments);
        if (!words.subList(0, words.size() - (program == null ? 0 : program.size()))
                .contains("--resume")) {
            words.add(words.indexOf("run") + 1, "--resume");
        }
        return typed(words);
    }

    public List<String> arguments() {
        return arguments;
    }

    /** A line of bash that calls Stoker as the user did, but with these arguments and without a password. */
    public String typed(List<String> changed) {
        Handover.decline();
        String invoked = System.getProperty("stoker.invoked", "stoker");
        boolean onPath = OsPaths.program("stoker", Self.environment(), Path.of("/"))
                .filter(found -> OsPaths.text(found).equals(invoked))
                .isPresent();
        List<String> words = new ArrayList<>(changed);
        String url = queue;
        if (url != null && !url.isBlank()) {
            words.replaceAll(word -> word.replace(url, LabSetup.withoutPassword(url, environment)));
        }
        words.addFirst(onPath ? "stoker" : invoked);
        return Shell.join(words);
    }

    @Override
    public void close() {
        if (workspace != null) {
            workspace.close();
        }
    }
}
