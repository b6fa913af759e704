package dev.stoker.cli;

import dev.stoker.service.AllocationAgent;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "pool-agent", hidden = true, description = "What a pool runs inside each allocation.")
final class PoolAgentVerb implements Verb {
    @Parameters(index = "0", paramLabel = "DIR")
    String directory = "";

    @Parameters(index = "1", paramLabel = "NUMBER")
    int number;

    @Override
    public int run(Invocation call) {
        AllocationAgent.serve(call.workspace(), directory, number);
        return ExitCode.SUCCESS;
    }
}
