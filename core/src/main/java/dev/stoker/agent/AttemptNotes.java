package dev.stoker.agent;

import dev.stoker.model.Attempt;
import dev.stoker.model.Pause;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.Processes;
import dev.stoker.source.Source;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** What the agent learns of an attempt after claiming it: the code that it runs, its incidents and its pauses. */
final class AttemptNotes {
    private static final long CODE_LOOK = 3;

    private Attempt attempt;
    private boolean unsaved;
    private boolean pauseUnsaved;
    private Moment saveAt = Moment.LONG_AGO;
    private Supplier<Optional<String>> code;

    AttemptNotes(Attempt claimed) {
        attempt = claimed;
        code = () -> Optional.of(claimed.location().code());
    }

    /** The attempt with all that is known so far. */
    Attempt attempt() {
        code.get()
                .filter(version -> !version.equals(attempt.location().code()))
                .ifPresent(version -> change(attempt.withCode(version)));
        return attempt;
    }

    void runs(Supplier<Optional<String>> version) {
        code = version;
    }

    /** Whether its ending should not be stored yet. */
    boolean awaitsCode() {
        return code.get().isEmpty();
    }

    Moment dueAt(Moment now) {
        return awaitsCode() ? now.plus(CODE_LOOK) : Moment.NEVER;
    }

    /** These processes have outlived the task, and are about to be signalled. */
    void killed(List<Processes.Stat> leftovers) {
        change(attempt.with(attempt.incidents()
                .withKilled(leftovers.stream().map(Processes.Stat::name).toList())));
    }

    Pause pause() {
        return attempt.pause();
    }

    void paused(Pause pause) {
        pauseUnsaved |= change(attempt.with(pause));
    }

    boolean isPauseSaved() {
        return !pauseUnsaved;
    }

    void shift(long step) {
        change(attempt.shifted(step));
    }

    /** Says whether that is news. */
    boolean usedOtherGpus(List<String> ids) {
        return !ids.isEmpty() && change(attempt.with(attempt.incidents().withOtherGpus(ids)));
    }

    /** Stores what is new, so that it shows while the task runs and survives this agent. */
    void save(Source source, Moment now) {
        Attempt current = attempt();
        if (!unsaved || saveAt.isAfter(now)) {
            return;
        }
        try {
            unsaved = source.atomically(() -> {
                source.annotate(current);
                return false;
            });
            pauseUnsaved = false;
        } catch (StorageException e) {
            // The agent's turns report the trouble, and the ending carries the notes too.
            saveAt = now.plus((pauseUnsaved ? 1 : 5) * Units.SECOND);
        }
    }

    private boolean change(Attempt changed) {
        boolean differs = !changed.equals(attempt);
        attempt = changed;
        unsaved |= differs;
        return differs;
    }
}
