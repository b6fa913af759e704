package dev.stoker.simulation;

import dev.stoker.agent.Agent;
import dev.stoker.agent.Allocator;
import dev.stoker.device.Sampler;
import dev.stoker.model.Units;
import dev.stoker.source.Source;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/** The machines, jobs and users of one seed. */
interface Scenario {
    /** For how long faults come. */
    long FAULTY_TIME = 3 * Units.SECOND;

    void begin();

    /** Brings on a fault that does not depend on where a process stands. */
    void strike();

    /** Whether everything has been wound up. */
    boolean isAtRest();

    /** Makes the running process a real agent of the source. */
    static void serve(Source source, Path home, BooleanSupplier done) {
        SimProcess self = World.current().self();
        Sampler sampler = new Sampler();
        Allocator allocator = new Allocator(self.host.board(), sampler, home.resolve("last-grant"));
        Agent agent = new Agent(source, allocator, home.resolve("journals"), home.resolve("bell"), notice -> {});
        agent.runUntil(() -> {}, () -> agent.running() == 0 && done.getAsBoolean());
        // Not in a finally block, which a killed process would never reach.
        agent.close();
        allocator.close();
    }
}
