package dev.stoker.cli.dropin;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Interruption;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Root;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.gpu.BenchVerb;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.Values;
import dev.stoker.service.dropin.OctoRun;
import dev.stoker.service.dropin.OctoSession;
import dev.stoker.service.dropin.OctoStatus;
import dev.stoker.service.hold.Bench;
import dev.stoker.service.machine.GpuStatus;
import dev.stoker.service.run.DirectoryRun;
import dev.stoker.view.Console;
import dev.stoker.view.GpusView;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "octorun",
        description = "Drop-in for OctoRun: runs its configs and shares its jobs.",
        subcommands = {
            OctoRunVerbs.RunConfig.class,
            OctoRunVerbs.Show.class,
            OctoRunVerbs.SaveConfig.class,
            OctoRunVerbs.ListGpus.class,
            OctoRunVerbs.Benchmark.class
        },
        versionProvider = Root.Version.class,
        footer = {
            "%nExamples:",
            "  octorun run --config config.json --kwargs '{\"batch_size\": 64}'",
            "  octorun status ./logs"
        })
public final class OctoRunVerbs {
    @Option(
            names = {"-v", "--version"},
            versionHelp = true,
            description = "Shows the version.")
    boolean version;

    @Command(
            name = "run",
            aliases = "r",
            description = "Works on the config's chunks until all are settled.",
            footer = {"%nExample:", "  octorun run --config config.json"})
    static final class RunConfig implements Verb {
        @Option(names = "--config", paramLabel = "FILE", description = "Default: config.json.")
        String config = "config.json";

        @Option(
                names = "--kwargs",
                paramLabel = "JSON",
                description = "Arguments for the script, over those of the config.")
        String kwargs = "{}";

        @Override
        public int run(Invocation call) {
            OctoRun octoRun = new OctoRun(call.workspace(), config, kwargs.isEmpty() ? "{}" : kwargs);
            Console console = call.console();
            try (DirectoryRun run = octoRun.start();
                    OctoSession session = octoRun.session(run, line -> {
                        console.line(line);
                        console.flush();
                    })) {
                Interruption interruption = new Interruption(run, session::notice);
                run.execute(session);
                return interruption.exitCode(
                        ExitCode.of(run.counts(call.workspace()).allSucceeded()));
            }
        }
    }

    @Command(
            name = "status",
            aliases = "st",
            description = "Counts locks and done markers, and lists the machines.",
            footer = {"%nExample:", "  octorun status ./logs"})
    static final class Show implements Verb {
        @Parameters(paramLabel = "LOG_DIR", description = "The log_dir of the job's config.")
        String logs = "";

        @Option(
                names = "--alive-threshold",
                paramLabel = "SECONDS",
                description = "Silence after which a machine counts as dead. Default: 300.")
        String threshold = "300";

        @Option(names = "--no-clean", description = "Accepted; nothing is ever deleted.")
        boolean noClean;

        @Override
        public int run(Invocation call) {
            OctoStatus status = OctoStatus.read(logs, Values.duration("--alive-threshold", Argparse.plain(threshold)));
            Console console = call.console();
            console.line("Locks total : " + status.locks());
            console.line("Completed   : " + status.completed());
            console.line("Active      : " + status.active() + "  ("
                    + Text.count(status.alive().size(), "session") + ")");
            console.line("Stale locks : " + status.stale());
            list(console, "Active hosts:", status.alive());
            list(console, "Dead hosts:", status.dead());
            return ExitCode.SUCCESS;
        }

        private static void list(Console console, String heading, List<OctoStatus.Session> sessions) {
            if (!sessions.isEmpty()) {
                console.line("\n" + heading);
            }
            sessions.forEach(session -> console.line("  " + Text.printable(session.host()) + "  chunks "
                    + session.chunks() + "  last heartbeat " + Units.duration(session.age()) + " ago"));
        }
    }

    @Command(
            name = "save_config",
            aliases = "s",
            description = "Writes ./config.json with the defaults.",
            footer = {"%nExample:", "  octorun save_config --script worker.py"})
    static final class SaveConfig implements Verb {
        @Option(names = "--script", paramLabel = "PATH", description = "The worker script.")
        String script = "your_script.py";

        @Option(names = "--force", description = "Overwrites a config.json that differs.")
        boolean force;

        @Override
        public int run(Invocation call) {
            call.console().note("wrote " + OctoRun.saveConfig(script, force));
            return ExitCode.SUCCESS;
        }
    }

    @Command(
            name = "list_gpus",
            aliases = "l",
            description = "Lists the GPUs.",
            footer = {"%nExample:", "  octorun list_gpus --detailed"})
    static final class ListGpus implements Verb {
        @Option(
                names = {"-d", "--detailed"},
                description = "Adds every process with its user.")
        boolean detailed;

        @Override
        public int run(Invocation call) {
            new GpusView(call.console().stdoutStyle(), detailed)
                    .render(GpuStatus.read(call.workspace()), call.console()::line);
            return ExitCode.SUCCESS;
        }
    }

    @Command(
            name = "benchmark",
            aliases = "b",
            description = "Measures the GPUs again and again, until interrupted.",
            footer = {"%nExample:", "  octorun benchmark --gpus 0,1 --test-duration 5 --interval 10"})
    static final class Benchmark implements Verb {
        @Option(
                names = {"-g", "--gpus"},
                paramLabel = "LIST",
                description = "Such as 0,1. Default: auto, which is all.")
        String gpus = "auto";

        @Option(
                names = {"-t", "--test-duration"},
                paramLabel = "SECONDS",
                description = "How long each GPU is kept busy. Default: 5.")
        String duration = "5";

        @Option(
                names = {"-i", "--interval"},
                paramLabel = "SECONDS",
                description = "The pause between rounds. Default: 10.")
        String interval = "10";

        @Override
        public int run(Invocation call) {
            long pause = Values.duration("--interval", Argparse.plain(interval));
            Bench bench = new Bench(
                    call.workspace(),
                    gpus.equalsIgnoreCase("auto") ? DeviceChoice.ANY : DeviceChoice.gpus(gpus),
                    Bench.Manner.TAKE,
                    Values.positiveDuration("--test-duration", Argparse.plain(duration)),
                    BenchVerb.USUAL_TIMEOUT);
            return BenchVerb.repeat(call.console(), bench, Long.MAX_VALUE, pause, false);
        }
    }
}
