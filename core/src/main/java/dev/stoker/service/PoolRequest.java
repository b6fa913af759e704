package dev.stoker.service;

import dev.stoker.input.SavedText;
import dev.stoker.json.Json;
import dev.stoker.model.Limits;
import dev.stoker.model.Placeholders;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.pool.SbatchOptions;
import dev.stoker.pool.Slurm;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a job is to use Slurm.
 *
 * @param mostUserJobs counts the user's other Slurm jobs in
 * @param setup a bash line that runs before each agent, or empty
 */
public record PoolRequest(
        int mostAgents, int mostUserJobs, List<String> sbatch, String template, String setup, Stay stay) {
    public static final int NO_LIMIT = Integer.MAX_VALUE;

    /**
     * How long an agent stays.
     *
     * @param linger milliseconds without work
     * @param mostTasks that it starts
     * @param mostHandBacks how often one task may outlast an allocation
     */
    public record Stay(long linger, int mostTasks, int mostHandBacks) {
        public static final Stay DEFAULT = new Stay(5 * Units.MINUTE, NO_LIMIT, 5);

        Json json() {
            return new Json().put("linger", linger).put("most_tasks", mostTasks).put("most_hand_backs", mostHandBacks);
        }

        static Stay of(Json json) {
            return new Stay(json.number("linger"), json.integer("most_tasks"), json.integer("most_hand_backs"));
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

    SbatchOptions options() {
        return new SbatchOptions(sbatch, template);
    }

    Json json() {
        return new Json()
                .put("most_agents", mostAgents)
                .put("most_user_jobs", mostUserJobs)
                .put("sbatch", sbatch)
                .put("template", template)
                .put("setup", setup)
                .put("stay", stay.json());
    }

    static PoolRequest of(Json json) {
        return new PoolRequest(
                json.integer("most_agents"),
                json.integer("most_user_jobs"),
                json.strings("sbatch"),
                json.string("template"),
                json.string("setup"),
                Stay.of(json.object("stay")));
    }

    /** The words of a string of options. */
    public static List<String> words(String options) {
        return SbatchOptions.split(options);
    }
}
