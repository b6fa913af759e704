package dev.stoker.service;

import dev.stoker.input.SavedText;
import dev.stoker.json.Json;
import dev.stoker.model.Limits;
import dev.stoker.model.Placeholders;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.pool.Pool;
import dev.stoker.pool.SbatchOptions;
import dev.stoker.pool.Slurm;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a pool is to do.
 *
 * @param mostUserJobs counts the user's other Slurm jobs in
 * @param gpus of each agent, or {@link #UNSTATED}
 * @param setup a bash line that runs before each agent, or empty
 * @param startWithin the milliseconds after which a machine that has no agent is given back
 */
public record PoolRequest(
        PoolSite site, int mostAgents, int mostUserJobs, int gpus, String setup, long startWithin, Stay stay) {
    public static final int NO_LIMIT = Integer.MAX_VALUE;
    public static final int UNSTATED = -1;

    /**
     * How long an agent stays.
     *
     * @param linger milliseconds without work
     * @param cutOff milliseconds without its source, or 0 for no limit
     * @param mostTasks that it starts
     * @param mostHandBacks how often one task may outlast an allocation
     */
    public record Stay(long linger, long cutOff, int mostTasks, int mostHandBacks) {
        public static final Stay DEFAULT = new Stay(5 * Units.MINUTE, 0, NO_LIMIT, 5);

        Json json() {
            return new Json()
                    .put("linger", linger)
                    .put("cut_off", cutOff)
                    .put("most_tasks", mostTasks)
                    .put("most_hand_backs", mostHandBacks);
        }

        static Stay of(Json json) {
            return new Stay(
                    json.number("linger"),
                    json.number("cut_off"),
                    json.integer("most_tasks"),
                    json.integer("most_hand_backs"));
        }
    }

    /** Reads an sbatch script with {@code {cmd}} in it; null stands for the plainest. */
    public static String readTemplate(@Nullable String file) {
        if (file == null) {
            return Slurm.DEFAULT_TEMPLATE;
        }
        byte[] bytes;
        try (InputStream in = Files.newInputStream(OsPaths.of(file))) {
            bytes = in.readNBytes(Limits.JSON_BYTES + 1);
        } catch (IOException e) {
            throw new UsageException("cannot read the template " + file + ": " + Errno.words(e), e);
        }
        String text = SavedText.decode(bytes).stripLeading();
        if (bytes.length > Limits.JSON_BYTES || !Placeholders.namesIn(text).contains("cmd")) {
            throw new UsageException("the template " + file
                    + " must be an sbatch script of at most 1 MiB with {cmd} where the work goes");
        }
        return (text.startsWith("#!") ? "" : "#!/bin/bash\n") + text + "\n";
    }

    /** Fills in what the user left open: the GPUs of an agent, and who runs it on an instance. */
    PoolRequest withDefaults(int neededGpus, String user) {
        int usual =
                site instanceof PoolSite.Slurm slurm ? slurm.options().gpus().orElse(neededGpus) : neededGpus;
        PoolSite filled = site instanceof PoolSite.Ec2 ec2 && ec2.user().isEmpty()
                ? new PoolSite.Ec2(ec2.template(), ec2.spot(), user, ec2.options())
                : site;
        return new PoolRequest(
                filled, mostAgents, mostUserJobs, gpus == UNSTATED ? usual : gpus, setup, startWithin, stay);
    }

    /** {@code order} gains what every agent is told. */
    Pool.Settings settings(int slots, Json order) {
        return new Pool.Settings(
                mostAgents,
                mostUserJobs,
                slots,
                startWithin,
                order.put("site", Providers.json(site)).put("stay", stay.json()));
    }

    Json json() {
        return new Json()
                .put("site", Providers.json(site))
                .put("most_agents", mostAgents)
                .put("most_user_jobs", mostUserJobs)
                .put("gpus", gpus)
                .put("setup", setup)
                .put("start_within", startWithin)
                .put("stay", stay.json());
    }

    static PoolRequest of(Json json) {
        return new PoolRequest(
                Providers.site(json.object("site")),
                json.integer("most_agents"),
                json.integer("most_user_jobs"),
                json.integer("gpus"),
                json.string("setup"),
                json.number("start_within"),
                Stay.of(json.object("stay")));
    }

    /** The words of a string of options for a program. */
    public static List<String> words(String program, String options) {
        return SbatchOptions.split(program, options);
    }
}
