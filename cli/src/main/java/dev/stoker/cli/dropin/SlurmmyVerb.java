package dev.stoker.cli.dropin;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.job.PoolOptions;
import dev.stoker.cli.options.ForeignOptions;
import dev.stoker.model.Limits;
import dev.stoker.model.Values;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.service.dropin.DropIns;
import dev.stoker.service.dropin.SlurmmyOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "slurmmy",
        description = "Drop-in: runs a file of commands through a few Slurm jobs at a time.",
        sortOptions = false,
        footer = {"%nExample:", "  slurmmy tasks.txt --slurm-args='--gres=gpu:1' --num-machines 4"})
public final class SlurmmyVerb implements Verb {
    @Parameters(paramLabel = "FILE", description = "A bash command on each line.")
    String file = "";

    @Option(
            names = "--slurm-args",
            parameterConsumer = ForeignOptions.class,
            paramLabel = "OPTIONS",
            description = "Options for sbatch.")
    String sbatch = "";

    @Option(
            names = "--num-machines",
            paramLabel = "N",
            description = "At most N of your Slurm jobs at once, other ones included. Default: 4.")
    String machines = "4";

    @Option(
            names = "--tasks-per-allocation",
            paramLabel = "N",
            description = "Lines that each Slurm job runs. Default: 1.")
    String tasks = "1";

    @Option(names = "--num-processes", paramLabel = "N", description = "Lines that it runs at once. Default: 1.")
    String processes = "1";

    @Option(
            names = "--template",
            paramLabel = "FILE",
            description = "An sbatch script with {cmd}, and perhaps {time} and {job_index}.")
    @Nullable
    String template;

    @Override
    public int run(Invocation call) {
        int most = Values.whole("--num-machines", Argparse.plain(machines), 1, 10_000);
        int perAllocation = Values.taskCount("--tasks-per-allocation", Argparse.plain(tasks));
        ProviderConfig config = SlurmmyOptions.of(sbatch, template);
        int parallel = Values.whole("--num-processes", Argparse.plain(processes), 1, Limits.DEVICES);
        if (DropIns.isEmpty(file)) {
            call.console().note(file + " is empty, so nothing is submitted");
            return ExitCode.SUCCESS;
        }
        return PoolOptions.follow(call, DropIns.slurmmy(call.workspace(), file, config, most, perAllocation, parallel));
    }
}
