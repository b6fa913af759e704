package dev.stoker.source.directory;

import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.PauseRequests;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Requests to pause in a shared directory. They are among its other {@link Requests}, where Stoker 0.1.0 passes over them. */
public final class SharedPauses {
    private static final String PAUSE = "pause";
    private static final String ATTEMPTS = "attempts";
    /** The id that the job of a directory has. */
    private static final long JOB = 0;

    private final Path folder;

    public SharedPauses(String directory) {
        folder = new SharedDirectory(directory).requests();
    }

    public PauseRequests read() {
        return Requests.NONE.advance(folder).pauses();
    }

    /** It replaces what was asked of single attempts. */
    public void setJob(boolean paused) {
        Requests.add(folder, new Json().put(PAUSE, paused));
    }

    public void setAttempts(List<Attempt> attempts, boolean paused) {
        Requests.add(
                folder,
                new Json()
                        .put(PAUSE, paused)
                        .put(
                                ATTEMPTS,
                                attempts.stream()
                                        .map(attempt -> new Json().put("id", attempt.id()))
                                        .toList()));
    }

    /** What holds after one more request. Cancelling the job ends its pause, so that a retry runs. */
    static PauseRequests after(PauseRequests before, Json request) {
        if (!request.has(PAUSE)) {
            return request.flag("cancel") ? PauseRequests.NONE : before;
        }
        boolean paused = request.flag(PAUSE);
        if (!request.has(ATTEMPTS)) {
            return new PauseRequests(paused ? Set.of(JOB) : Set.of(), Map.of());
        }
        Map<Long, Boolean> attempts = new HashMap<>(before.attempts());
        request.objects(ATTEMPTS, attempt -> attempt.number("id")).forEach(id -> attempts.put(id, paused));
        return new PauseRequests(before.jobs(), attempts);
    }
}
