package dev.stoker.cli.gpu;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.json.Json;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Units;
import dev.stoker.model.Values;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.service.hold.Bench;
import dev.stoker.service.hold.BenchResults;
import dev.stoker.view.BenchJson;
import dev.stoker.view.BenchView;
import dev.stoker.view.Console;
import dev.stoker.view.Phrases;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "bench",
        description = "Measures each NVIDIA GPU's TFLOPS and bandwidths, and flags slow cards.",
        sortOptions = false,
        footer = {
            "%nExits with 1 if a result was wrong or a GPU failed, and with 3 if nothing could be measured.",
            "%nExamples:",
            "  stoker bench",
            "  stoker bench --gpus 0,1 --duration 1m",
            "  stoker bench --json --interval 10m >> bench.jsonl"
        })
public final class BenchVerb implements Verb {
    public static final long USUAL_TIMEOUT = 2 * Units.MINUTE;

    @Option(
            names = "--gpus",
            paramLabel = "LIST",
            description =
                    "GPUs to measure: 0,1,2 or 0-3 or UUIDs. Default: an inherited CUDA_VISIBLE_DEVICES, else all.")
    List<String> gpus = new ArrayList<>();

    @Option(names = "--duration", paramLabel = "TIME", description = "How long each GPU is kept busy. Default: 4s.")
    String duration = "4s";

    @Option(
            names = "--interval",
            paramLabel = "TIME",
            description = "Repeats until interrupted, with this pause between rounds.")
    @Nullable
    String interval;

    @Option(names = "--count", paramLabel = "N", description = "Stops after N rounds.")
    @Nullable
    String count;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "Gives up on a GPU whose driver is silent for this long. Default: 2m.")
    @Nullable
    String timeout;

    @Option(names = "--no-wait", description = "Exits with 1 if a GPU is taken, and does not wait.")
    boolean noWait;

    @Option(names = "--json", description = "Prints a line of JSON for each round.")
    boolean json;

    @Override
    public int run(Invocation call) {
        long pause = interval == null ? 0 : Values.duration("--interval", interval);
        long rounds = count != null
                ? Values.whole("--count", count, 1, Integer.MAX_VALUE)
                : interval == null ? 1 : Long.MAX_VALUE;
        Bench bench = new Bench(
                call.workspace(),
                gpus.isEmpty() ? DeviceChoice.ANY : DeviceChoice.gpus(String.join(",", gpus)),
                noWait ? Bench.Manner.GIVE_UP : Bench.Manner.WAIT,
                Values.positiveDuration("--duration", duration),
                timeout == null ? USUAL_TIMEOUT : Values.positiveDuration("--timeout", timeout));
        return repeat(call.console(), bench, rounds, pause, json);
    }

    public static int repeat(Console console, Bench bench, long rounds, long pause, boolean json) {
        boolean sound = true;
        for (long round = 1; round <= rounds && console.isOpen(); round++) {
            Moment due = Moment.in((round == 1 ? 0 : pause));
            while (!due.hasCome()) {
                Poll.pause(due.remaining());
            }
            BenchResults sheet = bench.round(console::note);
            sound &= !sheet.failed();
            if (json) {
                console.line(Json.forUsers(BenchJson.of(sheet)));
            } else {
                if (rounds > 1) {
                    console.line(
                            (round == 1 ? "" : "\n") + "Round " + round + ", " + Phrases.moment(sheet.startedAt()));
                }
                new BenchView(console.stdoutStyle(), sheet).render(console::line);
            }
            console.flush();
        }
        return ExitCode.of(sound);
    }
}
