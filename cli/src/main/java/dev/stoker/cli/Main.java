package dev.stoker.cli;

import dev.stoker.cli.admin.AgentVerbs;
import dev.stoker.cli.admin.DoctorVerb;
import dev.stoker.cli.admin.PoolAgentVerb;
import dev.stoker.cli.admin.PoolVerb;
import dev.stoker.cli.admin.QueueVerbs;
import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Root;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.bridge.BridgeVerb;
import dev.stoker.cli.config.Config;
import dev.stoker.cli.dashboard.TopVerb;
import dev.stoker.cli.dashboard.WebVerb;
import dev.stoker.cli.dropin.Argparse;
import dev.stoker.cli.dropin.HypersearchVerb;
import dev.stoker.cli.dropin.OctoRunVerbs;
import dev.stoker.cli.dropin.SchedulerVerb;
import dev.stoker.cli.dropin.SlurmmyVerb;
import dev.stoker.cli.gpu.BenchVerb;
import dev.stoker.cli.gpu.ExecVerb;
import dev.stoker.cli.gpu.GpusVerb;
import dev.stoker.cli.gpu.ReleaseVerb;
import dev.stoker.cli.gpu.ReportVerb;
import dev.stoker.cli.gpu.ReserveVerb;
import dev.stoker.cli.job.AddVerb;
import dev.stoker.cli.job.ChangeVerb;
import dev.stoker.cli.job.CleanVerb;
import dev.stoker.cli.job.LogsVerb;
import dev.stoker.cli.job.PauseVerb;
import dev.stoker.cli.job.PriorityVerb;
import dev.stoker.cli.job.RerunVerb;
import dev.stoker.cli.job.ResultsVerb;
import dev.stoker.cli.job.RetryVerb;
import dev.stoker.cli.job.RunVerb;
import dev.stoker.cli.job.SetVerb;
import dev.stoker.cli.job.ShowVerb;
import dev.stoker.cli.job.StatusVerb;
import dev.stoker.cli.job.SubmitVerb;
import dev.stoker.cli.job.WaitVerb;
import dev.stoker.cli.job.WhyVerb;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import dev.stoker.model.UsageException;
import dev.stoker.os.Handover;
import dev.stoker.os.Self;
import dev.stoker.os.lock.Suspension;
import dev.stoker.service.home.Workspace;
import dev.stoker.view.Console;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** The command line. It parses, calls a service and prints. */
public final class Main {
    private static final Map<String, Supplier<Object>> VERBS = verbs();

    private static final Set<String> DROP_INS =
            Set.of("octorun", "simple_gpu_scheduler", "simple_hypersearch", "slurmmy");

    /** What other tools call a verb. By spelling alone, kill would be closest to another one. */
    private static final Map<String, String> OTHER_TOOLS_VERBS = Map.ofEntries(
            Map.entry("ls", "status"),
            Map.entry("list", "status"),
            Map.entry("ps", "status"),
            Map.entry("jobs", "status"),
            Map.entry("kill", "cancel"),
            Map.entry("stop", "cancel"),
            Map.entry("rm", "cancel or clean"),
            Map.entry("tail", "logs"),
            Map.entry("suspend", "pause"),
            Map.entry("restart", "retry"),
            Map.entry("resume", "unpause, unhold or retry"));

    private Main() {}

    public static void main(String[] arguments) {
        Preload.start();
        Suspension.handleCtrlZ();
        BackgroundAgentMain.install();
        List<String> words = new ArrayList<>(Self.arguments(arguments.length));
        // Through a link, a drop-in answers to its own name.
        String name = System.getProperty("stoker.invoked", "").replaceFirst(".*/", "");
        if (DROP_INS.contains(name)) {
            words.addFirst(name);
        }
        if (!words.isEmpty() && words.getFirst().equals("help")) {
            words.removeFirst();
            words.add("--help");
        }
        System.exit(execute(words));
    }

    static int execute(List<String> arguments) {
        return execute(arguments, new Console(), null);
    }

    static int executeInAgent(List<String> arguments, Console console, Workspace agent) {
        return execute(arguments, console, null, agent);
    }

    private static int execute(List<String> arguments, Console console, @Nullable Verb replacement) {
        return execute(arguments, console, replacement, null);
    }

    private static int execute(
            List<String> arguments, Console console, @Nullable Verb replacement, @Nullable Workspace agent) {
        String verb = verbOf(arguments);
        // To a drop-in, -- only ends the options.
        int dashes = DROP_INS.contains(verb) ? -1 : arguments.indexOf("--");
        List<String> own = dashes < 0 ? arguments : arguments.subList(0, dashes);
        // Reading a verb's annotations takes time, so only the one in use is loaded.
        CommandLine line = commandLine(
                replacement != null
                        ? Map.of(verb, () -> replacement)
                        : VERBS.containsKey(verb) ? Map.of(verb, VERBS.get(verb)) : VERBS);
        if (DROP_INS.contains(verb)) {
            Argparse.configure(line, own);
        }
        CommandLine named = line.getSubcommands().get(verb);
        boolean configurable = named != null && Config.concerns(named.getCommandSpec());
        if (named != null && configurable) {
            Config.allowTurningOff(named.getCommandSpec(), own);
        }
        Invocation invocation =
                new Invocation(arguments, dashes < 0 ? null : arguments.subList(dashes + 1, arguments.size()), console);
        try (invocation) {
            CommandLine.ParseResult parsed = line.parseArgs(own.toArray(String[]::new));
            if (agent != null) { // Help goes to this process's own stdout.
                Handover.declineIf(
                        () -> parsed.asCommandLineList().stream().anyMatch(CommandLine::isUsageHelpRequested));
                invocation.runInside(agent);
            }
            if (CommandLine.printHelpIfRequested(parsed)) {
                return ExitCode.SUCCESS;
            }
            CommandLine chosen = parsed.asCommandLineList().getLast();
            if (chosen.getCommand() instanceof Verb command) {
                if (configurable) {
                    configure(line, own, invocation, command);
                }
                invocation.chooseQueue(line.<Root>getCommand().queue, DROP_INS.contains(verb));
                int code = invocation.run(command);
                console.finish();
                return code;
            }
            chosen.usage(System.err);
            return ExitCode.USAGE;
        } catch (RuntimeException | OutOfMemoryError e) {
            if (own.contains("--verbose") && agent == null) {
                e.printStackTrace();
            }
            console.note(message(e));
            return verb.equals("exec") ? ExitCode.EXEC_FAILED : ExitCode.of(e);
        } finally {
            console.flush();
        }
    }

    /** Parses the command line again, with the flags that {@code stoker.toml} adds. */
    private static void configure(CommandLine line, List<String> own, Invocation call, Verb verb) {
        Config config = Config.of(
                line.getParseResult().subcommand(),
                () -> new CommandLine(new RunVerb()).getCommandSpec(),
                () -> verb.takesDefaults(call));
        config.notes().forEach(call.console()::note);
        if (!config.flags().isEmpty()) {
            List<String> words = new ArrayList<>(own);
            words.addAll(verbPosition(own) + 1, config.flags());
            line.parseArgs(words.toArray(String[]::new));
        }
    }

    private static String verbOf(List<String> words) {
        int position = verbPosition(words);
        return position < words.size() ? words.get(position) : "";
    }

    private static int verbPosition(List<String> words) {
        int position = 0;
        while (position < words.size()
                && (words.get(position).equals("--verbose")
                        || words.get(position).startsWith("--queue"))) {
            position += words.get(position).equals("--queue") ? 2 : 1;
        }
        return position;
    }

    static CommandLine commandLine() {
        return commandLine(VERBS);
    }

    private static CommandLine commandLine(Map<String, Supplier<Object>> verbs) {
        CommandLine line = new CommandLine(new Root());
        verbs.forEach((name, verb) -> line.addSubcommand(name, verb.get()));
        boolean colour = new Console().stdoutStyle().coloured();
        return line.setExpandAtFiles(false)
                .setOverwrittenOptionsAllowed(true)
                .setUsageHelpLongOptionsMaxWidth(24)
                .setColorScheme(CommandLine.Help.defaultColorScheme(
                        colour ? CommandLine.Help.Ansi.ON : CommandLine.Help.Ansi.OFF));
    }

    private static String message(Throwable e) {
        if (e instanceof ParameterException bad) {
            String name = bad.getCommandLine().getCommandSpec().qualifiedName();
            if (bad instanceof CommandLine.UnmatchedArgumentException unmatched) {
                String word = unmatched.getUnmatched().getFirst();
                List<String> near = bad.getCommandLine().getParent() == null && OTHER_TOOLS_VERBS.containsKey(word)
                        ? List.of(OTHER_TOOLS_VERBS.get(word))
                        : unmatched.getSuggestions();
                boolean takesProgram = bad.getCommandLine().getCommand() instanceof Verb verb && verb.takesProgram();
                return "`" + name + "` does not take " + Shell.quote(word.replaceFirst("(?s)://.*", "://…"))
                        + (near.isEmpty()
                                ? ""
                                : "; did you mean " + String.join(" or ", near.subList(0, Math.min(2, near.size())))
                                        + "?")
                        + "\n" + (takesProgram && near.isEmpty() ? "A program and its arguments go after --. " : "")
                        + (takesProgram
                                        && bad.getCommandLine()
                                                .getParseResult()
                                                .originalArgs()
                                                .contains(":::")
                                ? "For GNU parallel's ::: A B, write -p item=A,B and {item}. "
                                : "")
                        + "See `" + name + " --help`.";
            }
            return bad.getMessage() + "\nSee `" + name + " --help`.";
        }
        return e instanceof UsageException || e instanceof StokerException
                ? String.valueOf(e.getMessage())
                : "internal error: " + e
                        + "\nRunning tasks go on. Repeat the command with --verbose for a stack trace.";
    }

    private static Map<String, Supplier<Object>> verbs() {
        Map<String, Supplier<Object>> verbs = new LinkedHashMap<>();
        verbs.put("run", RunVerb::new);
        verbs.put("submit", SubmitVerb::new);
        verbs.put("exec", ExecVerb::new);
        verbs.put("status", StatusVerb::new);
        verbs.put("logs", LogsVerb::new);
        verbs.put("wait", WaitVerb::new);
        verbs.put("why", WhyVerb::new);
        verbs.put("cancel", ChangeVerb.Cancel::new);
        verbs.put("retry", RetryVerb::new);
        verbs.put("show", ShowVerb::new);
        verbs.put("rerun", RerunVerb::new);
        verbs.put("requeue", ChangeVerb.Requeue::new);
        verbs.put("set", SetVerb::new);
        verbs.put("add", AddVerb::new);
        verbs.put("hold", ChangeVerb.HoldBack::new);
        verbs.put("unhold", ChangeVerb.Unhold::new);
        verbs.put("pause", PauseVerb.Off::new);
        verbs.put("unpause", PauseVerb.On::new);
        verbs.put("priority", PriorityVerb::new);
        verbs.put("results", ResultsVerb::new);
        verbs.put("gpus", GpusVerb::new);
        verbs.put("reserve", ReserveVerb::new);
        verbs.put("release", ReleaseVerb::new);
        verbs.put("agent", AgentVerbs::new);
        verbs.put("queue", QueueVerbs::new);
        verbs.put("pool", PoolVerb::new);
        verbs.put("top", TopVerb::new);
        verbs.put("web", WebVerb::new);
        verbs.put("report", ReportVerb::new);
        verbs.put("bench", BenchVerb::new);
        verbs.put("doctor", DoctorVerb::new);
        verbs.put("clean", CleanVerb::new);
        verbs.put("completion", CompletionVerb::new);
        verbs.put("octorun", OctoRunVerbs::new);
        verbs.put("simple_gpu_scheduler", SchedulerVerb::new);
        verbs.put("simple_hypersearch", HypersearchVerb::new);
        verbs.put("slurmmy", SlurmmyVerb::new);
        verbs.put("pool-agent", PoolAgentVerb::new);
        verbs.put("python-bridge", () -> new BridgeVerb(Main::execute));
        return verbs;
    }
}
