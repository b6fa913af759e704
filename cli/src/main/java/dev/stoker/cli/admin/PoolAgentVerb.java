package dev.stoker.cli.admin;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.service.pool.DirectoryAssignment;
import dev.stoker.service.pool.LabAssignment;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "pool-agent", hidden = true, description = "What a pool runs inside each allocation.")
public final class PoolAgentVerb implements Verb {
    @Parameters(
            index = "0",
            paramLabel = "POOL",
            description = "A shared directory's full path, or a pool of the queue.")
    String pool = "";

    @Parameters(index = "1", paramLabel = "NUMBER")
    int number;

    @Option(names = "--cut-off", paramLabel = "MILLISECONDS", description = "How long the source may be out of reach.")
    long cutOff;

    @Override
    public int run(Invocation call) {
        if (pool.startsWith("/")) {
            DirectoryAssignment.serve(call.workspace(), pool, number, cutOff);
        } else {
            LabAssignment.serve(call.workspace(), pool, number, cutOff);
        }
        return ExitCode.SUCCESS;
    }
}
