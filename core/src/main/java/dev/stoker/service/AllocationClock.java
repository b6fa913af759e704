package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.os.Poll;
import dev.stoker.pool.Slurm;
import dev.stoker.pool.Tenure;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An allocation's time limit, as its agent sees it. Only Slurm tells of one. */
final class AllocationClock {
    static final long ASKING_INTERVAL = 10 * Units.SECOND;

    private final Workspace workspace;
    private final PoolSite site;
    private final long startedAt = Machine.monotonicMillis();
    private volatile @Nullable Tenure tenure;

    AllocationClock(Workspace workspace, PoolSite site) {
        this.workspace = workspace;
        this.site = site;
    }

    /** If Slurm does not answer now, it is asked again in the background. */
    void learn(long grace) {
        if (site instanceof PoolSite.Slurm && !ask(grace)) {
            workspace.note("Slurm does not say when this allocation ends; going on, and asking again");
            Thread.ofPlatform().daemon().start(() -> {
                do {
                    Poll.pause(ASKING_INTERVAL);
                } while (!ask(grace));
            });
        }
    }

    Optional<Tenure> tenure() {
        return Optional.ofNullable(tenure);
    }

    long elapsed() {
        return Machine.monotonicMillis() - startedAt;
    }

    /** Whether tasks must end now. */
    boolean isUp() {
        return tenure().filter(known -> elapsed() >= known.warnAt()).isPresent();
    }

    /** Called on the agent's loop. */
    void enforce(Agent agent) {
        if (isUp()) {
            agent.stopAll(StopReason.OUT_OF_TIME);
        }
        if (tenure().filter(known -> elapsed() >= known.killAt()).isPresent()) {
            agent.killAll();
        }
    }

    private boolean ask(long grace) {
        try {
            new Slurm(workspace.environment())
                    .timeLeft()
                    .ifPresent(left -> tenure = new Tenure(left + elapsed(), grace));
            return true;
        } catch (StorageException e) {
            return false;
        }
    }
}
