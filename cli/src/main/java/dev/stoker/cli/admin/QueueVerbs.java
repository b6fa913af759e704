package dev.stoker.cli.admin;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Shell;
import dev.stoker.service.daemon.LabSetup;
import picocli.CommandLine.Command;

@Command(
        name = "queue",
        description = "Prepares a lab's queue on PostgreSQL.",
        subcommands = QueueVerbs.Init.class,
        footer = {"%nExample:", "  stoker queue init --queue postgresql://admin@db/lab"})
public final class QueueVerbs {
    @Command(
            name = "init",
            description =
                    "Makes the tables, in which each database role then keeps its own jobs. An administrator runs this once.",
            footer = {"%nExample:", "  stoker queue init --queue postgresql://admin@db/lab"})
    static final class Init implements Verb {
        @Override
        public int run(Invocation call) {
            call.console()
                    .note("the queue is ready for every role that can connect: export STOKER_QUEUE="
                            + Shell.quote(LabSetup.initialise(call.workspace())));
            return ExitCode.SUCCESS;
        }
    }
}
