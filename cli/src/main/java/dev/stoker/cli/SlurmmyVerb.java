package dev.stoker.cli;

import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Limits;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.Retries;
import dev.stoker.model.TimeLimits;
import dev.stoker.service.JobRequest;
import dev.stoker.service.PoolRequest;
import dev.stoker.service.PoolRun;
import dev.stoker.service.PoolSite;
import dev.stoker.service.SharedSetup;
import dev.stoker.service.Terms;
import dev.stoker.service.WorkRequest;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "slurmmy",
        description = "Drop-in: runs a file of commands through a few Slurm jobs at a time.",
        sortOptions = false,
        footer = {"%nExample:", "  slurmmy tasks.txt --slurm-args='--gres=gpu:1' --num-machines 4"})
final class SlurmmyVerb implements Verb {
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
        int most = Values.whole("--num-machines", machines, 1, 10_000);
        PoolRequest.Stay stay = new PoolRequest.Stay(
                0, 0, Values.taskCount("--tasks-per-allocation", tasks), PoolRequest.Stay.DEFAULT.mostHandBacks());
        PoolSite site = new PoolSite.Slurm(PoolRequest.words("sbatch", sbatch), PoolRequest.readTemplate(template));
        PoolRequest pool = new PoolRequest(site, most, most, PoolRequest.UNSTATED, "", 0, stay);
        Policy policy = new Policy(
                Values.whole("--num-processes", processes, 1, Limits.DEVICES),
                Retries.NONE,
                TimeLimits.NONE,
                Set.of(Policy.Trait.SEES_ALL_GPUS),
                "",
                "");
        Terms terms = new Terms(DeviceChoice.ANY, Needs.ONE_DEVICE.withThousandths(0), policy);
        WorkRequest work = new WorkRequest(null, file, List.of(), null, 0, false, null, true);
        JobRequest job = new JobRequest("", work, terms, 0, List.of(), List.of(), false, false);
        return PoolOptions.follow(
                call,
                PoolRun.prepare(call.workspace(), new SharedSetup.Request(null, job, false, same -> same, null), pool));
    }
}
