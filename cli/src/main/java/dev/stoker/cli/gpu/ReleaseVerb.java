package dev.stoker.cli.gpu;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.service.hold.Reservations;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "release",
        description = "Ends your reservations.",
        footer = {"%nExamples:", "  stoker release", "  stoker release 0,1"})
public final class ReleaseVerb implements Verb {
    @Parameters(
            paramLabel = "IDS",
            split = ",",
            description = "The devices to give up. Default: all that you reserved.")
    List<String> ids = new ArrayList<>();

    @Override
    public int run(Invocation call) {
        List<String> released = new Reservations(call.workspace()).release(ids);
        call.console().note(released.isEmpty() ? "you have no reservations" : "released " + String.join(",", released));
        return ExitCode.SUCCESS;
    }
}
