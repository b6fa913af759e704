package dev.stoker.cli.bridge;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import dev.stoker.os.Disk;
import dev.stoker.os.Self;
import dev.stoker.service.home.Workspace;
import dev.stoker.view.Console;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

/** Reads requests as lines of JSON, and runs each on a thread of its own. docs/architecture.md has the messages. */
@Command(name = "python-bridge", hidden = true)
public final class BridgeVerb implements Verb {
    /** These read no input and handle no signal, so they can share a process. */
    private static final Set<String> BRIEF = Set.of(
            "submit", "status", "results", "logs", "why", "wait", "cancel", "retry", "gpus", "hold", "unhold",
            "requeue", "pause", "unpause", "set", "add", "show", "rerun");

    private final Dispatch dispatch;
    private final Map<Long, Running> lasting = new ConcurrentHashMap<>();
    private final Set<Path> folders = ConcurrentHashMap.newKeySet();

    /** Parses and runs a command line. {@code replacement} takes the place of the verb that the line names. */
    public interface Dispatch {
        int execute(List<String> arguments, Console console, @Nullable Verb replacement);
    }

    private record Running(Lasting verb, Thread thread) {}

    public BridgeVerb(Dispatch dispatch) {
        this.dispatch = dispatch;
    }

    @Override
    public int run(Invocation call) {
        Self.embed();
        Workspace.shareOneSampler();
        try (BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            for (String line = requests.readLine(); line != null; line = requests.readLine()) {
                take(Json.parse(line), call.console());
            }
        } catch (IOException e) {
            throw new StokerException("cannot read from the Python program: " + e.getMessage(), e);
        } finally {
            leave(call.console());
        }
        return ExitCode.SUCCESS;
    }

    private void take(Json request, Console pipe) {
        if (request.number("version") != Reply.VERSION) {
            throw new StokerException("the Python package is from another release than this engine; install it again");
        }
        Reply reply = new Reply(pipe, request.number("request"));
        Running running = lasting.get(reply.request());
        if (request.has("arguments")) {
            start(request, reply);
        } else if (running != null && request.has("cancel")) {
            running.verb.cancelTask(request.integer("cancel"));
        } else if (running != null && request.flag("stop")) {
            running.verb.stop();
        }
    }

    private void start(Json request, Reply reply) {
        List<String> arguments = request.strings("arguments");
        Verb replacement = switch (arguments.getFirst()) {
            case "run" -> new FollowedJob(reply);
            case "lease" -> new LeaseVerb(reply);
            case "folder" -> new FolderVerb(folders);
            case String verb when BRIEF.contains(verb) -> null;
            case String verb -> throw new StokerException("a Python program cannot ask for " + Shell.quote(verb));
        };
        Json variables = request.object("environment");
        Map<String, String> environment = new LinkedHashMap<>();
        variables.keys().forEach(name -> environment.put(name, variables.string(name)));
        Self.Caller caller = new Self.Caller(request.string("directory"), environment, request.integer("umask"));
        Thread thread = Thread.ofPlatform()
                .daemon()
                .name("stoker-" + arguments.getFirst())
                .unstarted(() -> {
                    int code = ExitCode.of(new IllegalStateException());
                    try {
                        Self.actFor(caller);
                        code = dispatch.execute(arguments, reply.console(), replacement);
                    } finally {
                        lasting.remove(reply.request());
                        reply.send(new Json().put("exit", code));
                    }
                });
        if (replacement instanceof Lasting verb) {
            lasting.put(reply.request(), new Running(verb, thread));
        }
        thread.start();
    }

    /** A program that ends in good order has stopped its jobs itself. */
    private void leave(Console console) {
        List<Running> left = List.copyOf(lasting.values());
        if (left.stream().anyMatch(running -> running.verb instanceof FollowedJob)) {
            synchronized (console) {
                console.note("the Python program has gone, so its calls are cancelled");
            }
        }
        left.forEach(running -> running.verb.stop());
        try {
            for (Running running : left) {
                running.thread.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        folders.forEach(Disk::removeTree);
    }
}
