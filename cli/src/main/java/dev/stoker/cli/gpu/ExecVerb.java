package dev.stoker.cli.gpu;

import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.ConfigOptions;
import dev.stoker.cli.options.SettingFlags;
import dev.stoker.model.JobSettings;
import dev.stoker.model.RunSettings;
import dev.stoker.model.UsageException;
import dev.stoker.service.hold.Exec;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;

@Command(
        name = "exec",
        description = "Waits for devices, then runs one program on this terminal.",
        customSynopsis = "stoker exec [OPTION]... -- PROGRAM ARG...",
        sortOptions = false,
        footer = {
            "%nExits with the program's code, or with 125 for a failure of its own.",
            "%nExamples:",
            "  stoker exec -- python3 -m pdb train.py",
            "  stoker exec -g 2 -- jupyter lab --port {port}"
        })
public final class ExecVerb implements Verb {
    @Mixin
    CommandSpec settings = SettingFlags.of(JobSettings.ofOneProgram());

    @Mixin
    ConfigOptions config = new ConfigOptions();

    @Override
    public boolean takesProgram() {
        return true;
    }

    @Override
    public int run(Invocation call) {
        List<String> program = call.program();
        if (program == null) {
            throw new UsageException("there is nothing to run; write `stoker exec -- PROGRAM`");
        }
        return new Exec(call.workspace()).run(RunSettings.DEFAULT.with(SettingFlags.given(settings)), program);
    }
}
