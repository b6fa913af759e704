package dev.stoker.model;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far an attempt is paused. Each phase is stored before anything is done for it, so the next agent can go on from there.
 *
 * @param since the attempt's age when this pause began
 * @param before the milliseconds of its earlier pauses
 * @param pids the processes on which the driver may have been called
 * @param room the free bytes that it needs to return, by device
 * @param memory the bytes of host memory that take its GPU memory
 * @param note what holds it up, or why it keeps its devices; otherwise empty
 */
public record Pause(
        Phase phase, long since, long before, List<Integer> pids, Map<String, Long> room, long memory, String note) {
    public static final Pause NONE = new Pause(Phase.RUNNING, 0, 0, List.of(), Map.of(), 0, "");

    private static final int SIGNALLED = 128;

    /** The names are stored. */
    public enum Phase {
        RUNNING(null),
        /** The driver is asked to block its CUDA calls. */
        LOCKING("pausing"),
        /** Its GPU memory is copied to the host, and its processes are stopped. */
        LEAVING("pausing"),
        /** Its processes are stopped, and it holds no device. */
        OFF("paused"),
        /** Its processes are stopped, and it keeps its devices. */
        STOPPED("stopped"),
        /** It holds its devices, and whatever was done to it is undone. */
        RETURNING("resuming"),
        /** The driver cannot bring it back, so it is ended. */
        BROKEN("resuming");

        private final @Nullable String label;

        Phase(@Nullable String label) {
            this.label = label;
        }

        /** The word that users see. */
        public @Nullable String label() {
            return label;
        }
    }

    /** Whether the attempt's clocks stand still. */
    public boolean isActive() {
        return phase != Phase.RUNNING;
    }

    /** Whether it keeps its devices for a time that nobody can tell. */
    public boolean isStuck() {
        return phase == Phase.STOPPED || (phase == Phase.RETURNING && !note.isEmpty());
    }

    /** The milliseconds that an attempt of this age has spent paused. */
    public long total(long age) {
        return before + (isActive() ? Math.max(0, age - since) : 0);
    }

    public Pause begun(long age) {
        return new Pause(phase, age, before, List.of(), Map.of(), 0, "");
    }

    public Pause over(long age) {
        return new Pause(Phase.RUNNING, 0, total(age), List.of(), Map.of(), 0, "");
    }

    public Pause in(Phase next, String latest) {
        return new Pause(next, since, before, pids, room, memory, latest);
    }

    public Pause noting(String latest) {
        return in(phase, latest);
    }

    public Pause of(List<Integer> processes, Map<String, Long> needed, long bytes) {
        return new Pause(phase, since, before, processes, needed, bytes, note);
    }

    /** A task that fails in the driver's hands is not to blame, so it runs again at no cost in retries. */
    public Outcome judge(Outcome outcome, Retries retries) {
        if (phase == Phase.BROKEN && !outcome.equals(new Outcome.Stopped(StopReason.CANCELLED))) {
            return new Outcome.Lost(note);
        }
        // One that is being brought back may have been running for long, if its agent died just then.
        return !room.isEmpty()
                        && outcome instanceof Outcome.Exited(int code)
                        && !retries.successCodes().contains(code)
                        && (phase != Phase.RETURNING || code > SIGNALLED)
                ? new Outcome.Lost("it ended with code " + code + " while the driver had it paused")
                : outcome;
    }

    /** One phrase with the attempt as its subject, or empty. */
    public String describe() {
        String state = switch (phase) {
            case RUNNING -> "";
            case LOCKING, LEAVING -> "it is being paused";
            case OFF ->
                memory == 0
                        ? "it is paused"
                        : "it is paused, with " + Units.size(memory) + " of GPU memory on the host";
            case STOPPED -> "it is stopped, and its devices stay held";
            case RETURNING -> "it is being brought back";
            case BROKEN -> "it is being ended";
        };
        return state + (state.isEmpty() || note.isEmpty() ? "" : ": ") + note;
    }
}
