package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.SelectionOptions;
import dev.stoker.model.Attempt;
import dev.stoker.model.Pause;
import dev.stoker.model.Text;
import dev.stoker.service.job.Pausing;
import dev.stoker.service.job.Selection;
import dev.stoker.view.Console;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The verbs that take running tasks off their GPUs and bring them back. */
public abstract class PauseVerb implements Verb {
    @Mixin
    SelectionOptions selection = new SelectionOptions();

    @Option(names = "--no-wait", description = "Returns as soon as the request is stored.")
    boolean noWait;

    private final boolean pauses;

    PauseVerb(boolean pauses) {
        this.pauses = pauses;
    }

    @Override
    public int run(Invocation call) {
        Console console = call.console();
        List<Selection> chosen = selection.read(call.inspector().settled());
        for (Selection each : chosen) {
            int count = new Pausing(each, pauses).request();
            console.note(each + ": "
                    + (each.job().isFinished()
                            ? "it has ended"
                            : (pauses ? "pausing " : "unpausing ")
                                    + Text.count(count, "running task")
                                    + (pauses ? queued(each, count) : "")));
        }
        int code = ExitCode.SUCCESS;
        for (Selection each : noWait ? List.<Selection>of() : chosen) {
            Pausing.Result result = new Pausing(each, pauses).await();
            result.attempts()
                    .forEach(attempt -> console.note("task " + attempt.task() + ": " + Text.printable(state(attempt))));
            result.obstacle().ifPresent(obstacle -> console.note(each + ": the request is stored, but " + obstacle));
            if (result.obstacle().isPresent()) {
                code = ExitCode.UNSUCCESSFUL;
            }
        }
        return code;
    }

    private static String state(Attempt attempt) {
        Pause pause = attempt.pause();
        return attempt.stop() != null ? "it is being ended" : pause.isActive() ? pause.describe() : "it runs";
    }

    @Command(
            name = "pause",
            description = "Moves running tasks off their GPUs, which others can then use.",
            footer = {
                "%nWhere the driver cannot do that, it only stops the task and says why.",
                "%nExamples:",
                "  stoker pause last",
                "  stoker pause 12.3"
            })
    public static final class Off extends PauseVerb {
        public Off() {
            super(true);
        }
    }

    @Command(
            name = "unpause",
            description = "Brings paused tasks back, once their GPUs are free.",
            footer = {"%nExample:", "  stoker unpause last"})
    public static final class On extends PauseVerb {
        public On() {
            super(false);
        }
    }

    private static String queued(Selection chosen, int running) {
        if (chosen.isWhole()) {
            return "; it starts no others";
        }
        return running == 0 && !chosen.job().isShared() ? "; `stoker hold` keeps queued ones from starting" : "";
    }
}
