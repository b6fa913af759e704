package dev.stoker.code;

import dev.stoker.model.Origin;
import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which code the attempts of one job run. Git is asked on another thread whenever an attempt starts. Attempts
 * that start in quick succession share an answer, so that git runs for about a twentieth of the time.
 */
public final class CodeWatch {
    /** How long an attempt that has ended waits for git. */
    static final long PATIENCE = 2 * Units.SECOND;

    private static final int COST_FACTOR = 20;
    private static final long LONGEST_PAUSE = 2 * Units.SECOND;
    private static final long CREDIT = 3 * Units.SECOND;
    private static final long FLOOD_GAP = 50;

    private final Supplier<Moment> clock;
    private final Executor background;
    private @Nullable Look latest;
    private @Nullable String known;
    private Moment affordableAt = Moment.LONG_AGO;
    private Moment refusedAt = Moment.LONG_AGO;

    /** One question to git. Only its own thread writes to it. */
    private static final class Look {
        private final Moment began;
        private final String unchecked;
        private @Nullable String standIn;
        private volatile long took;
        private volatile @Nullable String version;

        Look(Moment began, String unchecked) {
            this.began = began;
            this.unchecked = unchecked;
        }
    }

    public CodeWatch(Supplier<Moment> clock) {
        this(clock, question -> Thread.ofPlatform().daemon().name("stoker-git").start(question));
    }

    CodeWatch(Supplier<Moment> clock, Executor background) {
        this.clock = clock;
        this.background = background;
    }

    /** The likeliest version for an attempt that is about to start. */
    public String expected(Origin origin) {
        String seen = latest == null || latest.version == null ? known : latest.version;
        return seen == null || isFixed(origin) ? origin.exactVersion() : seen;
    }

    /**
     * Call it as an attempt starts. The result gives its version, or nothing while git is worth waiting for. If git
     * answers later than that, the version changes once more.
     */
    public Supplier<Optional<String>> versionNow(Origin origin, Map<String, String> environment) {
        return versionNow(
                origin,
                () -> Git.around(OsPaths.of(origin.directory()), environment).flatMap(Git::version));
    }

    Supplier<Optional<String>> versionNow(Origin origin, Supplier<Optional<Git.Version>> git) {
        if (isFixed(origin)) {
            return () -> Optional.of(origin.exactVersion());
        }
        Look look = look(origin, git);
        return () -> Optional.ofNullable(look.version)
                .or(() -> Optional.ofNullable(look.standIn))
                .or(() -> Optional.of(look.unchecked).filter(_ -> clock.get().since(look.began) >= PATIENCE));
    }

    private Look look(Origin origin, Supplier<Optional<Git.Version>> git) {
        Moment now = clock.get();
        Look last = latest;
        if (last != null && last.version == null) {
            return last;
        }
        if (last != null) {
            Moment earliest = last.began.plus(last.took - CREDIT);
            Moment next = (affordableAt.isAfter(earliest) ? affordableAt : earliest)
                    .plus(Math.min(LONGEST_PAUSE, COST_FACTOR * Math.max(1, last.took)));
            if (next.isAfter(now)) {
                refusedAt = now;
                return last;
            }
            affordableAt = next;
            known = last.version;
        }
        Look look = new Look(now, origin.uncheckedVersion());
        // In a flood of brief tasks, those that end before git does keep the last answer and hold nothing up.
        look.standIn = now.since(refusedAt) < FLOOD_GAP ? known : null;
        latest = look;
        background.execute(() -> ask(look, git));
        return look;
    }

    private void ask(Look look, Supplier<Optional<Git.Version>> git) {
        String version = look.unchecked;
        try {
            version = git.get()
                    .map(found -> Origin.version(found.commit(), found.edits()))
                    .orElse(version);
        } catch (StokerException e) {
            // Git could not be started, which the version then says.
        } finally {
            look.took = clock.get().since(look.began);
            look.version = version;
        }
    }

    private static boolean isFixed(Origin origin) {
        return origin.commit().isEmpty() || origin.isSnapshot();
    }
}
