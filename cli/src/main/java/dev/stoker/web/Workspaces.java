package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.report.Timeline;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/** Lends workspaces to the server's threads, since each serves one thread at a time. */
final class Workspaces implements AutoCloseable {
    private static final int MOST_READERS = 4;
    private static final int MOST_CHANGERS = 4;

    private final Workspace main;
    private final Deque<Reader> idle = new ConcurrentLinkedDeque<>();
    private final Semaphore readers = new Semaphore(MOST_READERS, true);
    private final Semaphore changers = new Semaphore(MOST_CHANGERS, true);
    private final Workspace forTimeline;
    private final Timeline timeline;

    /** It remembers what it has read of shared directories. */
    private record Reader(Workspace workspace, Inspector inspector) {
        static Reader of(Workspace workspace) {
            return new Reader(workspace, new Inspector(workspace));
        }
    }

    Workspaces(Workspace main) {
        this.main = main;
        forTimeline = main.sibling();
        timeline = new Timeline(forTimeline);
    }

    /** The one workspace that keeps reading the driver. */
    <T> T withGpus(Function<Workspace, T> work) {
        synchronized (main) {
            return work.apply(main);
        }
    }

    /** Always the same one, so that a directory's attempts are read and kept once. */
    <T> T withTimeline(Function<Timeline, T> work) {
        synchronized (forTimeline) {
            return work.apply(timeline);
        }
    }

    /** A slow request, such as a sort, holds up no other. */
    <T> T read(Function<Inspector, T> work) {
        readers.acquireUninterruptibly();
        Reader reader = Objects.requireNonNullElseGet(idle.pollFirst(), () -> Reader.of(main.sibling()));
        try {
            return work.apply(reader.inspector.settled());
        } finally {
            idle.addFirst(reader);
            readers.release();
        }
    }

    /** Gives a change a workspace of its own, as a command would have, and adds its notes to the answer. */
    Json change(Function<Workspace, Json> work) {
        List<String> notes = new CopyOnWriteArrayList<>();
        changers.acquireUninterruptibly();
        try (Workspace workspace = main.sibling(notes::add)) {
            return work.apply(workspace).put("notes", notes);
        } finally {
            changers.release();
        }
    }

    @Override
    public void close() {
        for (Reader reader = idle.poll(); reader != null; reader = idle.poll()) {
            reader.workspace.close();
        }
        synchronized (forTimeline) {
            forTimeline.close();
        }
    }
}
