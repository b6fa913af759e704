package dev.stoker.service.site;

import dev.stoker.json.Json;
import dev.stoker.model.Needs;
import dev.stoker.model.Units;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Pool;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.provider.Providers;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a pool is to do.
 *
 * @param mostUserJobs includes the user's other jobs in the batch system
 * @param startup its number of GPUs may be {@link #UNSTATED}
 */
public record PoolRequest(
        ProviderConfig config, int mostAgents, int mostUserJobs, Launch.Startup startup, AgentLifetime lifetime) {
    public static final int NO_LIMIT = Integer.MAX_VALUE;
    public static final int UNSTATED = -1;
    public static final long USUAL_START_WITHIN = 20 * Units.MINUTE;

    /**
     * How long an agent stays.
     *
     * @param linger the milliseconds that it stays without work
     * @param cutOff the milliseconds that it stays while it cannot reach its source, or 0 for no limit
     * @param mostTasks how many tasks it may start
     * @param mostHandBacks how often one task may outlast an allocation
     */
    public record AgentLifetime(long linger, long cutOff, int mostTasks, int mostHandBacks) {
        public static final AgentLifetime DEFAULT = new AgentLifetime(5 * Units.MINUTE, 0, NO_LIMIT, 5);

        Json json() {
            return new Json()
                    .put("linger", linger)
                    .put("cut_off", cutOff)
                    .put("most_tasks", mostTasks)
                    .put("most_hand_backs", mostHandBacks);
        }

        public static AgentLifetime of(Json json) {
            return new AgentLifetime(
                    json.number("linger"),
                    json.number("cut_off"),
                    json.integer("most_tasks"),
                    json.integer("most_hand_backs"));
        }
    }

    /** Fills in what the user left open: the GPUs or CPUs of an agent, and who runs it on an instance. */
    public PoolRequest withDefaults(Needs needs, String user) {
        int gpus = startup.gpus() == UNSTATED ? config.gpus().orElse(needs.deviceCount()) : startup.gpus();
        return new PoolRequest(
                (gpus == 0 ? config.reservingCpus(Math.max(1, needs.cpus())) : config).runningAs(user),
                mostAgents,
                mostUserJobs,
                new Launch.Startup(startup.setup(), gpus, startup.within()),
                lifetime);
    }

    /** {@code source} is the arguments that tell an agent where its tasks are. */
    public Launch launch(List<String> source, Launch.OnCrash onCrash) {
        List<String> verb = List.of("pool-agent", "--cut-off", Long.toString(lifetime.cutOff));
        return Launch.of(startup, Stream.concat(verb.stream(), source.stream()).toList(), onCrash);
    }

    /** Adds the settings that every agent needs to {@code order}. */
    public Pool.Settings settings(int slots, Json order) {
        return new Pool.Settings(
                mostAgents,
                mostUserJobs,
                slots,
                startup.within(),
                order.put("site", Providers.json(config)).put("stay", lifetime.json()));
    }

    public Json json() {
        return new Json()
                .put("site", Providers.json(config))
                .put("most_agents", mostAgents)
                .put("most_user_jobs", mostUserJobs)
                .put("gpus", startup.gpus())
                .put("setup", startup.setup())
                .put("start_within", startup.within())
                .put("stay", lifetime.json());
    }

    public static PoolRequest of(Json json) {
        return new PoolRequest(
                Providers.read(json.object("site")),
                json.integer("most_agents"),
                json.integer("most_user_jobs"),
                new Launch.Startup(json.string("setup"), json.integer("gpus"), json.number("start_within")),
                AgentLifetime.of(json.object("stay")));
    }
}
