package dev.stoker.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One execution of a task.
 *
 * @param id made by the agent, so that a write can be repeated
 * @param number counts from 1
 * @param log the path of its output
 * @param stop why it has been asked to end
 * @param ending null while it runs
 */
public record Attempt(
        long id,
        TaskId task,
        int number,
        long startedAt,
        Location location,
        String log,
        @Nullable StopReason stop,
        @Nullable Ending ending) {

    /**
     * Where and how an attempt runs.
     *
     * @param gpus the ids of the booked devices
     * @param code the version that it ran
     * @param uptime the machine's at the start, or 0 if that is unknown
     */
    public record Location(
            String host,
            Booking booking,
            List<String> gpus,
            int port,
            KeeperId keeper,
            String code,
            Incidents incidents,
            long uptime,
            Pause pause) {

        public Location(String host, Booking booking, List<String> gpus, int port, KeeperId keeper, String code) {
            this(host, booking, gpus, port, keeper, code, Incidents.NONE, 0, Pause.NONE);
        }

        public String gpuList() {
            return String.join(",", gpus);
        }
    }

    public Attempt stopping(@Nullable StopReason reason) {
        return new Attempt(id, task, number, startedAt, location, log, reason, ending);
    }

    public Attempt withLog(String path) {
        return new Attempt(id, task, number, startedAt, location, path, stop, ending);
    }

    /** The same attempt after its machine's clock has been set forward by {@code step}. */
    public Attempt shifted(long step) {
        return new Attempt(id, task, number, startedAt + step, location, log, stop, ending);
    }

    public Attempt ended(Ending end) {
        return new Attempt(id, task, number, startedAt, location, log, stop, end);
    }

    public Incidents incidents() {
        return location.incidents;
    }

    public Attempt with(Incidents incidents) {
        return noting(location.code, incidents, location.pause);
    }

    public Pause pause() {
        return location.pause;
    }

    public Attempt with(Pause pause) {
        return noting(location.code, location.incidents, pause);
    }

    public Attempt withCode(String code) {
        return noting(code, location.incidents, location.pause);
    }

    /** Whether users should hear of it however its task ends: it had an incident, or it was lost. */
    public boolean isNoteworthy() {
        return !incidents().isEmpty() || (ending != null && ending.outcome() instanceof Outcome.Lost);
    }

    public long elapsed(long now) {
        return Math.max(0, (ending == null ? now : ending.at()) - startedAt);
    }

    public @Nullable Integer exitCode() {
        return ending == null ? null : ending.outcome().exitCode();
    }

    private Attempt noting(String code, Incidents incidents, Pause pause) {
        Location noted = new Location(
                location.host,
                location.booking,
                location.gpus,
                location.port,
                location.keeper,
                code,
                incidents,
                location.uptime,
                pause);
        return new Attempt(id, task, number, startedAt, noted, log, stop, ending);
    }

    /** As {@link #elapsed}, without its pauses. */
    public long worked(long now) {
        return elapsed(now) - pause().total(elapsed(now));
    }
}
