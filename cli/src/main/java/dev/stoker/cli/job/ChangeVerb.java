package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Text;
import dev.stoker.service.job.Target;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The verbs that move tasks from one state to another. */
public abstract class ChangeVerb implements Verb {
    @Parameters(arity = "1..*", paramLabel = "JOB|TASK", description = "Ids, names, last, or tasks like 12.3.")
    List<String> references = new ArrayList<>();

    /** Refuses a target before any of them is changed. */
    void check(Target target) {}

    /** Makes the change, and says what it did. */
    abstract String change(Target target);

    @Override
    public int run(Invocation call) {
        List<Target> targets = references.stream().map(call.inspector()::target).toList();

        targets.forEach(this::check);
        targets.forEach(target -> call.console().note(target + ": " + change(target)));
        return ExitCode.SUCCESS;
    }

    @Command(
            name = "cancel",
            description = "Ends jobs or tasks: TERM, then KILL after the grace time.",
            footer = {"%nExamples:", "  stoker cancel last", "  stoker cancel 12.3 12.4"})
    public static final class Cancel extends ChangeVerb {
        @Override
        String change(Target target) {
            return "cancelling " + Text.count(target.cancel(), "task");
        }
    }

    @Command(
            name = "hold",
            description = "Keeps queued tasks from starting. Running ones go on.",
            footer = {"%nExample:", "  stoker hold sweep"})
    public static final class HoldBack extends ChangeVerb {
        @Override
        void check(Target target) {
            target.handle().inQueue("hold");
        }

        @Override
        String change(Target target) {
            return "held " + Text.count(target.hold(), "task");
        }
    }

    @Command(
            name = "unhold",
            description = "Lets held tasks start.",
            footer = {"%nExample:", "  stoker unhold sweep"})
    public static final class Unhold extends ChangeVerb {
        @Override
        void check(Target target) {
            target.handle().inQueue("unhold");
        }

        @Override
        String change(Target target) {
            return "queued " + Text.count(target.unhold(), "held task");
        }
    }
}
