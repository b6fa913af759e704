package dev.stoker.cli.admin;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.SettingFlags;
import dev.stoker.json.Json;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Limits;
import dev.stoker.model.Text;
import dev.stoker.model.Values;
import dev.stoker.os.OsPaths;
import dev.stoker.service.daemon.AgentControl;
import dev.stoker.service.home.AgentSettings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

@Command(
        name = "agent",
        description = "Controls the background agent that runs submitted jobs.",
        subcommands = {
            AgentVerbs.Start.class,
            AgentVerbs.Serve.class,
            AgentVerbs.Drain.class,
            AgentVerbs.Stop.class,
            AgentVerbs.Show.class
        },
        footer = {"%nExamples:", "  stoker agent start --gpus 0-3 --max-gpus 2", "  stoker agent status --json"})
public final class AgentVerbs {
    /** The flags that later automatic starts remember. */
    abstract static class Configuring implements Verb {
        @Mixin
        CommandSpec devices = SettingFlags.of(JobSettings.devices());

        @Option(names = "--max-gpus", paramLabel = "N", description = "Holds at most N devices at once.")
        @Nullable
        String most;

        @Option(names = "--reset", description = "Forgets the devices and the cap of earlier starts.")
        boolean reset;

        AgentControl.Flags flags() {
            Integer uncapped = reset ? AgentSettings.NO_CAP : null;
            return new AgentControl.Flags(
                    DeviceChoice.of(SettingFlags.given(devices)).orElse(reset ? DeviceChoice.ANY : null),
                    most == null ? uncapped : Integer.valueOf(Values.whole("--max-gpus", most, 1, Limits.DEVICES)));
        }
    }

    @Command(
            name = "start",
            description = "Starts an agent that stays, or gives the running one these flags.",
            footer = {"%nExample:", "  stoker agent start --gpus 0-3 --max-gpus 2"})
    static final class Start extends Configuring {
        @Override
        public int run(Invocation call) {
            AgentControl control = new AgentControl(call.workspace());
            call.console().note((control.start(flags()) ? "started: " : "updated: ") + describe(control.status()));
            return ExitCode.SUCCESS;
        }
    }

    @Command(
            name = "run",
            description = "Runs the agent in the foreground, as systemd wants.",
            footer = {"%nExample:", "  stoker agent run --gpus 0,1"})
    static final class Serve extends Configuring {
        @Override
        public int run(Invocation call) {
            new AgentControl(call.workspace()).run(flags());
            return ExitCode.SUCCESS;
        }
    }

    @Command(
            name = "drain",
            description =
                    "Starts nothing new, and leaves when the running tasks end. A submit does not take that back.",
            footer = {"%nExample:", "  stoker agent drain"})
    static final class Drain implements Verb {
        @Override
        public int run(Invocation call) {
            call.console()
                    .note(
                            new AgentControl(call.workspace()).drain()
                                    ? "the agent is draining"
                                    : "no agent is running, and none starts before `stoker agent start`");
            return ExitCode.SUCCESS;
        }
    }

    @Command(
            name = "stop",
            description = "Ends the agent. Its tasks run on, for the next to adopt.",
            footer = {"%nExample:", "  stoker agent stop"})
    static final class Stop implements Verb {
        @Override
        public int run(Invocation call) {
            AgentControl control = new AgentControl(call.workspace());
            call.console().note(control.stop() ? "the agent has stopped; any tasks run on" : "no agent is running");
            return ExitCode.SUCCESS;
        }
    }

    @Command(
            name = "status",
            description = "Says whether an agent runs, and on which devices.",
            footer = {"%nExample:", "  stoker agent status --json"})
    static final class Show implements Verb {
        @Option(names = "--json", description = "Prints JSON.")
        boolean json;

        @Override
        public int run(Invocation call) {
            AgentControl.Status status = new AgentControl(call.workspace()).status();
            int most = status.settings().mostDevices();
            Json object = new Json()
                    .put("pid", status.pid())
                    .put("state", state(status))
                    .put("devices", status.settings().devices().isAny() ? null : status.devices())
                    .put("max_gpus", most == AgentSettings.NO_CAP ? null : Integer.valueOf(most))
                    .put("running_tasks", status.runningTasks())
                    .put("log", OsPaths.text(call.workspace().home().agentLog()));
            call.console().line(json ? Json.forUsers(object) : Text.printable(describe(status)));
            return ExitCode.SUCCESS;
        }
    }

    private static String state(AgentControl.Status status) {
        if (status.pid() == null) {
            return "stopped";
        }
        return status.settings().mode() == AgentSettings.Mode.DRAINING ? "draining" : "running";
    }

    private static String describe(AgentControl.Status status) {
        int most = status.settings().mostDevices();
        return (status.pid() == null ? "no agent is running" : "agent " + status.pid() + " is " + state(status))
                + "; devices: " + (status.settings().devices().isAny() ? "all" : String.join(",", status.devices()))
                + (most == AgentSettings.NO_CAP ? "" : ", at most " + most + " at once")
                + "; " + Text.count(status.runningTasks(), "task") + " running";
    }
}
