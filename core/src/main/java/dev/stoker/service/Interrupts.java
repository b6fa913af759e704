package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.model.StopReason;
import java.util.concurrent.atomic.AtomicInteger;

/** Carries requests to stop from any thread to an agent's loop. The second one cuts the grace time short. */
final class Interrupts {
    private final AtomicInteger count = new AtomicInteger();
    private volatile Runnable wake = () -> {};

    void direct(Agent agent) {
        wake = agent::wake;
    }

    void add() {
        count.incrementAndGet();
        wake.run();
    }

    boolean any() {
        return count.get() > 0;
    }

    /** Called on the agent's loop. */
    void obey(Agent agent, StopReason reason) {
        if (any()) {
            agent.stopAll(reason);
        }
        if (insisted()) {
            agent.killAll();
        }
    }

    boolean insisted() {
        return count.get() > 1;
    }
}
