package dev.stoker.cli.dashboard;

import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Values;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Signals;
import dev.stoker.view.Console;
import dev.stoker.web.WebServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "web",
        description = "Serves a live page of GPUs and jobs, a JSON API and metrics.",
        sortOptions = false,
        footer = {
            "%nIt listens on loopback only. Whoever has the address that it prints can run commands as you.",
            "%nExamples:",
            "  stoker web",
            "  stoker web --port 9000 --shared /nfs/embed",
            "  ssh -tL 9000:127.0.0.1:9000 HOST stoker web --port 9000"
        })
public final class WebVerb implements Verb {
    private static final int LAST_PORT = 65_535;

    @Option(names = "--port", paramLabel = "N", description = "0 takes any. Default: 7865, or any if that is taken.")
    @Nullable
    String port;

    @Option(names = "--shared", paramLabel = "DIR", description = "Shows the job in this shared directory too.")
    List<String> directories = new ArrayList<>();

    @Override
    public int run(Invocation call) {
        Console console = call.console();
        Integer wanted = port == null ? null : Values.whole("--port", port, 0, LAST_PORT);
        CompletableFuture<Integer> signal = new CompletableFuture<>();
        Signals.on(signal::complete, "INT", "TERM", "HUP");
        // The page asks again and again, and the terminal should hear of each trouble once.
        Set<String> told = ConcurrentHashMap.newKeySet();
        Consumer<String> once = note -> {
            if (told.add(note)) {
                console.note(note);
            }
        };
        call.sendNotesTo(once);
        Consumer<Throwable> faults = fault -> once.accept("internal error: " + fault + " at "
                + Stream.of(fault.getStackTrace()).limit(3).toList());
        try (WebServer server = new WebServer(call.workspace(), wanted, directories, new JsonFlags(), faults)) {
            console.line(server.address());
            console.note("open that address, and keep it to yourself; Ctrl-C ends the page, and no task");
            console.note("Prometheus can read /metrics with the token in " + OsPaths.text(server.metricsTokenFile()));
            return Processes.SIGNALLED + signal.join();
        }
    }
}
