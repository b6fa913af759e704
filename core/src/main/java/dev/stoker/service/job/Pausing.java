package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.Pause;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.source.directory.SharedPauses;
import dev.stoker.source.queue.PauseStore;
import dev.stoker.source.queue.Queue;
import java.util.List;
import java.util.Optional;

/** Asks for tasks to be paused or to go on. The request is stored, and each task's agent carries it out. */
public final class Pausing {
    private static final long TIME_TO_BEGIN = 30 * Units.SECOND;
    private static final long TIME_TO_FINISH = 15 * Units.MINUTE;
    private static final long SLOWEST_LOOK = 200;
    private final Selection selection;
    private final JobHandle handle;
    private final boolean paused;

    /** The chosen attempts that still run, and why some are not yet as they should be. */
    public record Result(List<Attempt> attempts, Optional<String> obstacle) {}

    public Pausing(Selection selection, boolean paused) {
        this.selection = selection;
        this.paused = paused;
        handle = selection.handle();
    }

    /** Returns how many running tasks it concerns. A whole job that is paused also starts no more. */
    public int request() {
        int count = handle.job.isShared() ? storeInDirectory() : storeInQueue();
        JobStatus status = handle.status();
        if (status.unattended() && !status.job().isFinished()) {
            handle.revive(status);
        }
        return count;
    }

    /** Blocks until the agents have done what they can for now. */
    public Result await() {
        Moment began = Moment.now();
        while (true) {
            List<Attempt> running = selection.running();
            List<Attempt> open =
                    running.stream().filter(attempt -> !isAnswered(attempt)).toList();
            if (open.isEmpty()) {
                return new Result(running, Optional.empty());
            }
            JobStatus status = handle.status();
            if (status.unattended()) {
                Optional<String> obstacle =
                        status.job().foreground() && !status.job().isShared()
                                ? Optional.of(status.whyWaiting())
                                : handle.revive(status);
                if (obstacle.isPresent()) {
                    return new Result(running, obstacle);
                }
            }
            if (began.age() > (open.stream().anyMatch(Pausing::isUnderWay) ? TIME_TO_FINISH : TIME_TO_BEGIN)) {
                return new Result(running, Optional.of("its agent does not answer, or is too old to pause tasks"));
            }
            Poll.pause(Math.min(SLOWEST_LOOK, handle.pace()));
        }
    }

    private int storeInDirectory() {
        // A later request would make a job that has ended notify again.
        if (handle.status().job().isFinished()) {
            return 0;
        }
        List<Attempt> running = selection.running();
        SharedPauses pauses = new SharedPauses(handle.job.directory());
        if (selection.isWhole()) {
            pauses.setJob(paused);
        } else if (!running.isEmpty()) {
            pauses.setAttempts(running, paused);
        }
        return running.size();
    }

    private int storeInQueue() {
        Queue queue = handle.workspace.queue();
        return queue.request(() -> {
            Job job = queue.jobs().get(handle.job.id());
            List<Attempt> running = selection.running();
            if (!selection.isWhole()) {
                new PauseStore(queue).setAttempts(running, paused);
            } else if (!job.isFinished()) {
                new PauseStore(queue).setJob(job.id(), paused);
            }
            return running.size();
        });
    }

    private boolean isAnswered(Attempt attempt) {
        Pause pause = attempt.pause();
        return attempt.stop() != null
                || switch (pause.phase()) {
                    case RUNNING -> !paused;
                    case LOCKING, LEAVING -> false;
                    case OFF -> paused || !pause.note().isEmpty();
                    case STOPPED -> paused;
                    case RETURNING, BROKEN -> !pause.note().isEmpty();
                };
    }

    private static boolean isUnderWay(Attempt attempt) {
        return switch (attempt.pause().phase()) {
            case LOCKING, LEAVING, RETURNING -> true;
            case RUNNING, OFF, STOPPED, BROKEN -> false;
        };
    }
}
