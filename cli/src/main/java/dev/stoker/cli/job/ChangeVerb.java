package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.SelectionOptions;
import dev.stoker.model.Text;
import dev.stoker.service.job.Selection;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The verbs that move tasks from one state to another. */
public abstract class ChangeVerb implements Verb {
    @Mixin
    SelectionOptions selection = new SelectionOptions();

    /** Refuses a target before any of them is changed. */
    void check(Selection target) {}

    /** Makes the change, and says what it did. */
    abstract String change(Selection target);

    @Override
    public int run(Invocation call) {
        List<Selection> targets = selection.read(call.inspector());
        if (targets.isEmpty()) {
            call.console().note("every job has ended");
        }

        targets.forEach(this::check);
        targets.forEach(target -> call.console().note(target + ": " + change(target)));
        return ExitCode.SUCCESS;
    }

    @Command(
            name = "cancel",
            description = "Ends jobs or tasks: TERM, then KILL after the grace time.",
            footer = {
                "%nExamples:",
                "  stoker cancel last",
                "  stoker cancel 12.3 12.8..11",
                "  stoker cancel sweep --where lr=1e-3 --state queued"
            })
    public static final class Cancel extends ChangeVerb {
        @Override
        String change(Selection target) {
            return "cancelling " + Text.count(target.cancel(), "task");
        }
    }

    @Command(
            name = "hold",
            description = "Keeps queued tasks from starting. Running ones go on.",
            footer = {"%nExample:", "  stoker hold sweep"})
    public static final class HoldBack extends ChangeVerb {
        @Override
        void check(Selection target) {
            target.handle().inQueue("hold");
        }

        @Override
        String change(Selection target) {
            return "held " + Text.count(target.hold(), "task");
        }
    }

    @Command(
            name = "unhold",
            description = "Lets held tasks start.",
            footer = {"%nExample:", "  stoker unhold sweep"})
    public static final class Unhold extends ChangeVerb {
        @Override
        void check(Selection target) {
            target.handle().inQueue("unhold");
        }

        @Override
        String change(Selection target) {
            return "queued " + Text.count(target.unhold(), "held task");
        }
    }

    @Command(
            name = "requeue",
            description = "Ends running attempts, so that their tasks run again. It spends no retry.",
            footer = {"%nExamples:", "  stoker requeue 12.3", "  stoker requeue sweep --where lr=1e-3"})
    public static final class Requeue extends ChangeVerb {
        @Override
        String change(Selection target) {
            return "requeueing " + Text.count(target.requeue(), "running task");
        }
    }
}
