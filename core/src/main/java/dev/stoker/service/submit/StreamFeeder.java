package dev.stoker.service.submit;

import dev.stoker.input.CommandReader;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.Limits;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Poll;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.InputBlock;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Adds the lines of a pipe to a running job as they arrive. */
public final class StreamFeeder implements Runnable {
    private static final int BATCH_LINES = 1000;
    private static final int BATCH_CHARACTERS = 1 << 20;

    private final Workspace workspace;
    private final Submission submission;
    private final Job job;
    private final CommandReader reader;
    private final PlaceholderCheck placeholders = new PlaceholderCheck();
    private final Set<String> warned = new HashSet<>();
    private int lines;
    private volatile boolean broken;

    /** Feeds the submission's stream from a thread of its own. One without a stream is closed. */
    public static @Nullable StreamFeeder start(Workspace workspace, Submission submission) {
        CommandReader stream = submission.stream();
        if (stream == null) {
            submission.close();
            return null;
        }
        StreamFeeder feeder = new StreamFeeder(workspace.sibling(), submission, submission.job(), stream);
        Thread.ofPlatform().daemon().name("stoker-stream").start(feeder);
        return feeder;
    }

    private StreamFeeder(Workspace workspace, Submission submission, Job job, CommandReader reader) {
        this.workspace = workspace;
        this.submission = submission;
        this.job = job;
        this.reader = reader;
        // Those about the names alone were given at submission.
        warned.addAll(placeholders.review(job.spec().work().names(), false));
    }

    /** Whether the stream was cut short by bad input. */
    public boolean isBroken() {
        return broken;
    }

    @Override
    public void run() {
        try (workspace) {
            try {
                feed();
            } catch (UsageException | StokerException e) {
                broken = true;
                workspace.note(e.getMessage() + "\nNo further lines are read.");
            }
            store(() -> {
                workspace.jobs().endStream(job.id());
                return true;
            });
        }
    }

    private void feed() {
        List<String> batch = new ArrayList<>();
        int characters = 0;
        try {
            for (String line = reader.next(); line != null; line = reader.next()) {
                if (job.spec().work().points(lines + batch.size() + 1L) > Limits.TASKS) {
                    throw Limits.tooManyTasks();
                }
                batch.add(line);
                if (placeholders.see(line)) {
                    warn(false);
                }
                characters += line.length();
                if (batch.size() == BATCH_LINES || characters > BATCH_CHARACTERS || !reader.hasBuffered()) {
                    characters = 0;
                    if (!append(batch)) {
                        return;
                    }
                }
            }
            warn(lines + batch.size() > 0);
        } finally {
            // The lines before a bad one are good.
            append(batch);
        }
    }

    private void warn(boolean complete) {
        for (String warning : placeholders.review(job.spec().work().names(), complete)) {
            if (warned.add(warning)) {
                workspace.note(warning);
            }
        }
    }

    private boolean append(List<String> batch) {
        InputBlock block = new InputBlock(Inputs.Kind.LINES, lines, List.copyOf(batch));
        lines += batch.size();
        batch.clear();
        return block.records().isEmpty()
                || store(() -> {
                    boolean open = workspace.jobs().append(job.id(), block, (int)
                            job.spec().work().points(lines));
                    submission.inherit(workspace.queue());
                    return open;
                });
    }

    /** A line cannot be read twice, so it waits here until the disk takes it. */
    private boolean store(Supplier<Boolean> steps) {
        while (true) {
            try {
                return workspace.queue().request(steps);
            } catch (StorageException e) {
                Poll.pause(Units.SECOND);
            }
        }
    }
}
