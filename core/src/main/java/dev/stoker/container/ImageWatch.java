package dev.stoker.container;

import dev.stoker.model.Origin;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.process.Launcher;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An agent's knowledge of whether one job's image runs on its machine. Trials take time, so they get a thread. */
public final class ImageWatch {
    private static final long FIRST_REST = 2 * Units.SECOND;
    private static final long LONGEST_REST = Units.MINUTE;
    private static final long QUICKEST_LOOK = 20;

    /**
     * What the engines, and Apptainer, exit with when they could not start a container. The engines choose 126 or 127 by
     * the error's words, so a GPU driver's missing file gives 127 too.
     */
    private static final Set<Integer> RUNTIME_FAILURES = Set.of(125, 126, 127, 255);

    private @Nullable Image image;
    private @Nullable FutureTask<ImageTrial.Passed> trial;
    private ImageTrial.@Nullable Passed passed;
    private Moment beganAt = Moment.NEVER;
    private Moment againAt = Moment.LONG_AGO;
    private long rest = FIRST_REST;
    private String failure = "";
    private String notice = "";

    /** Why no task can start for now, if the job has an image. Starts a trial when one is due. */
    public Optional<String> obstacle(Policy policy, Supplier<ImageTrial> next) {
        if (!Image.isIn(policy)) {
            return Optional.empty();
        }
        if (!Image.of(policy).equals(image)) {
            image = Image.of(policy);
            trial = null;
            failure = "";
            againAt = Moment.LONG_AGO;
        }
        if (trial == null && againAt.hasCome()) {
            begin(next.get());
        }
        if (trial != null && trial.isDone()) {
            conclude(trial);
            trial = null;
        }
        if (againAt.equals(Moment.NEVER)) {
            return Optional.empty();
        }
        return Optional.of(failure.isEmpty() ? "a trial container of its image is starting" : failure);
    }

    /** For a task that was claimed while there was no {@link #obstacle}. */
    public Launcher launcher(Origin origin) {
        return Objects.requireNonNull(passed).launcher(origin);
    }

    /** If the runtime may have failed, the job's other tasks wait for a new trial and do not all fail alike. */
    public void taskEnded(Outcome outcome) {
        if (againAt.equals(Moment.NEVER)
                && outcome instanceof Outcome.Exited(int code)
                && RUNTIME_FAILURES.contains(code)) {
            ImageTrial.forgetRecent();
            againAt = Moment.LONG_AGO;
        }
    }

    /** Why the last trial failed, or empty. */
    public String failure() {
        return failure;
    }

    /** A failure that the user has not heard of. */
    public Optional<String> takeNotice() {
        Optional<String> taken = Optional.of(notice).filter(text -> !text.isEmpty());
        notice = "";
        return taken;
    }

    /** When the trial under way is worth another look. */
    public Moment dueAt(Moment now) {
        return trial == null ? Moment.NEVER : now.plus(Math.max(QUICKEST_LOOK, now.since(beganAt) / 8));
    }

    private void begin(ImageTrial next) {
        FutureTask<ImageTrial.Passed> task = new FutureTask<>(next::run);
        trial = task;
        beganAt = Moment.now();
        if (next.recent().isPresent()) {
            task.run();
        } else {
            Thread.ofPlatform().daemon().name("stoker-image").start(task);
        }
    }

    private void conclude(FutureTask<ImageTrial.Passed> done) {
        if (done.state() == Future.State.SUCCESS) {
            passed = done.resultNow();
            failure = "";
            againAt = Moment.NEVER;
            rest = FIRST_REST;
            return;
        }
        String cause = String.valueOf(done.exceptionNow().getMessage());
        notice = failure.isEmpty() ? cause : notice;
        failure = cause;
        againAt = Moment.in(rest);
        rest = Math.min(LONGEST_REST, 2 * rest);
    }
}
