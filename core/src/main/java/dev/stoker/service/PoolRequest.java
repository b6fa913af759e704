package dev.stoker.service;

import dev.stoker.json.Json;
import dev.stoker.model.Units;
import dev.stoker.pool.Pool;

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
    public static final long USUAL_START_WITHIN = 20 * Units.MINUTE;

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
}
