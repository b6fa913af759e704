package dev.stoker.view;

import dev.stoker.agent.AgentListener;
import dev.stoker.model.Attempt;
import dev.stoker.model.Goal;
import dev.stoker.model.Job;
import dev.stoker.model.Outcome;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Poll;
import dev.stoker.plan.WaitReason;
import dev.stoker.process.LogFile;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.FailureCause;
import dev.stoker.service.run.Foreground;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Shows a foreground job as it goes, on a thread of its own, so that a slow reader never keeps a device idle. */
public final class Progress implements AgentListener, AutoCloseable {
    private static final long FRAME = 250;
    private static final long BATCHING = 25;
    private static final int MOST_EXCERPTS = 3;

    private final Console console;
    private final Workspace workspace;
    private final Foreground run;
    private final Job job;
    private final boolean live;
    private final boolean prints;
    private final Style style;
    private final Activity activity;
    private final LogCopier copier;
    private final @Nullable Screen screen;
    private final @Nullable SearchView search;
    private final ConcurrentLinkedQueue<Runnable> events = new ConcurrentLinkedQueue<>();
    private final StringBuilder pending = new StringBuilder();
    private final Set<String> excerpted = new HashSet<>();
    private final Set<String> saidWaiting = new HashSet<>();
    private final Set<TaskId> failed = new HashSet<>();
    private final Thread thread =
            Thread.ofPlatform().daemon().name("stoker-progress").unstarted(this::show);
    private String waiting = "";
    private int settled;
    /** It grows with {@code stoker add}. */
    private volatile int total;

    private volatile boolean asleep;
    private volatile boolean closed;

    /** It closes {@code workspace}, which only its thread uses. */
    public Progress(Console console, Workspace workspace, Foreground run, boolean print) {
        this.run = run;
        this.console = console;
        this.workspace = workspace;
        job = run.job();
        live = job.tasks() == 1 && !job.streaming();
        prints = print && !live;
        style = console.stderrStyle();
        activity = new Activity(run.admission().devices());
        copier = new LogCopier(console);
        search = Goal.of(job.spec().policy())
                .map(goal -> new SearchView(workspace, job, goal))
                .orElse(null);
        screen = style.coloured() && !live ? new Screen(style) : null;
    }

    /** {@code done} tasks were settled before this run. */
    public void start(int done) {
        settled = done;
        thread.start();
    }

    /** For the closing summary. */
    public String timing() {
        return activity.timing();
    }

    /** What the GPUs did while they were held, where that was measured. */
    public Optional<String> computing() {
        return activity.computing();
    }

    @Override
    public void started(Job ignored, Task task) {
        Attempt attempt = Objects.requireNonNull(task.latest());
        post(() -> {
            activity.started(task, attempt);
            if (live) {
                copier.open(LogFile.of(attempt), 0);
            }
        });
    }

    @Override
    public void ended(Job latest, Task task) {
        total = latest.tasks();
        post(() -> showEnding(task, Objects.requireNonNull(task.latest())));
    }

    @Override
    public void waiting(Job ignored, @Nullable WaitReason reason) {
        String text = reason != null && reason.isNoteworthy() ? reason.describe() : "";
        post(() -> {
            waiting = text;
            if (screen == null && !text.isEmpty() && activity.running().isEmpty() && saidWaiting.add(text)) {
                say(Console.noteText("waiting: " + text));
            }
        });
    }

    @Override
    public void withoutMps(Job served, String reason) {
        // Where the devices were known beforehand, the line about --fast has said it.
        if (run.admission().devices().isEmpty()) {
            AgentListener.super.withoutMps(served, reason);
        }
    }

    @Override
    public void notice(String message) {
        post(() -> say(Console.noteText(message)));
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void post(Runnable event) {
        events.add(event);
        if (asleep) {
            LockSupport.unpark(thread);
        }
    }

    private void show() {
        try (workspace) {
            Dashboard dashboard = new Dashboard(style, job, activity);
            boolean last = false;
            while (!last) {
                last = closed;
                for (Runnable event = events.poll(); event != null; event = events.poll()) {
                    event.run();
                }
                boolean flowing = live && copier.copyNew();
                flush(screen == null || last ? List.of() : frame(dashboard));
                if (!closed) {
                    rest(flowing);
                }
            }
        }
    }

    private List<String> frame(Dashboard dashboard) {
        try {
            List<String> lines = new ArrayList<>(dashboard.lines(run.counts(workspace), waiting));
            if (search != null) {
                lines.add(1, search.liveLine());
            }
            return lines;
        } catch (StokerException | UsageException e) {
            return List.of(Console.noteText(String.valueOf(e.getMessage()))
                    .lines()
                    .findFirst()
                    .orElse(""));
        }
    }

    private void rest(boolean flowing) {
        if (screen != null) {
            // Early on things change fast; over a week, a frame a second is plenty.
            Poll.pause(activity.elapsed() < Units.MINUTE ? FRAME : Units.SECOND);
            return;
        }
        Poll.pause(BATCHING);
        asleep = true;
        if (events.isEmpty() && !closed && !flowing) {
            Poll.pause(live ? FRAME / 2 : Units.HOUR);
        }
        asleep = false;
    }

    private void showEnding(Task task, Attempt attempt) {
        activity.ended(task, attempt);
        Outcome outcome = Objects.requireNonNull(attempt.ending()).outcome();
        if (outcome instanceof Outcome.NotStarted) {
            return;
        }
        if (live || (prints && task.state().isSettled())) {
            flush(List.of());
            if (prints) {
                copier.open(LogFile.of(attempt), 0);
            }
            copier.copyNew();
            copier.endLine();
        }
        // A failure that a faulty GPU caused is taken back, and its task ends a second time.
        boolean counted = task.state().isFailure()
                ? !failed.add(task.id())
                : task.state().isSettled() && failed.remove(task.id());
        settled += task.state().isSettled() && !counted ? 1 : 0;
        if (task.state().isDone() ? screen == null && !live : screen == null || task.state() != TaskState.CANCELLED) {
            say(line(task, attempt));
        }
        if (task.state().isFailure() && excerpted.size() < MOST_EXCERPTS) {
            FailureCause error = FailureCause.of(attempt, LogFile.of(attempt));
            boolean alreadySeen = (live || prints) && console.stdoutStyle().terminal();
            if (excerpted.add(error.kind()) && !alreadySeen) {
                Phrases.logExcerpt(LogFile.of(attempt), error).forEach(this::say);
            }
        }
    }

    private String line(Task task, Attempt attempt) {
        // In a shared directory, other machines settle tasks too.
        String count =
                screen != null || job.isShared() ? "" : "[" + settled + (job.streaming() ? "" : "/" + total) + "] ";
        String label = Text.printable(task.label(job.spec().work()));
        String result;
        if (task.state() == TaskState.SUCCEEDED) {
            result = style.state(task.state()) + " in " + Units.duration(attempt.elapsed(0))
                    + Text.printable(Phrases.place(attempt)) + (search == null ? "" : search.remark(task));
        } else {
            long delay = task.retryState().notBefore() - attempt.startedAt() - attempt.elapsed(0);
            String next = delay > 0 ? "retries in " + Units.duration(delay) : "runs again";
            String how = Phrases.attempt(attempt);
            String state = task.state().words();
            result = (task.state().isSettled() ? style.state(task.state()) : next)
                    + (how.startsWith(state) ? how.substring(state.length()) : " (" + how + ")");
        }
        return count + task.id() + " " + result + ": " + (label.length() > 200 ? Style.fit(label, 200) : label);
    }

    private void say(String line) {
        pending.append(line).append('\n');
        if (pending.length() > 1 << 16) {
            flush(List.of());
        }
    }

    private void flush(List<String> frame) {
        String text = screen == null ? pending.toString() : screen.replace(pending.toString(), frame);
        pending.setLength(0);
        if (!text.isEmpty()) {
            console.draw(text);
        }
    }
}
