package dev.stoker.agent;

import dev.stoker.model.Attempt;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.Processes;
import dev.stoker.process.Keeper;
import dev.stoker.process.TaskProcesses;
import java.util.ArrayList;
import java.util.List;

/** Deals with what keeps an attempt from ending: a keeper that does not report, and processes that do not die. */
final class Overseer {
    private static final long USUAL_CHECK = 5 * Units.SECOND;
    private static final long CHECK_WHILE_STOPPING = Units.SECOND;
    private static final int MOST_SILENT_CHECKS = 10;
    private static final long TIME_TO_DIE = 5 * Units.SECOND;

    private final Attempt attempt;
    private final Keeper keeper;
    private final TaskProcesses family;
    private final List<String> notices = new ArrayList<>();
    private Moment checkedAt = Moment.now();
    private int silentChecks;
    private Moment deadBy = Moment.NEVER;
    private boolean survivorsReported;

    Overseer(Attempt attempt, Keeper keeper, TaskProcesses family) {
        this.attempt = attempt;
        this.keeper = keeper;
        this.family = family;
    }

    /** Call it while the keeper has not reported. Says whether the keeper had to be killed. */
    boolean checkKeeper(boolean stopping, Moment now) {
        if (now.since(checkedAt) < (stopping ? CHECK_WHILE_STOPPING : USUAL_CHECK)) {
            return false;
        }
        checkedAt = now;
        keeper.resume();
        silentChecks = stopping && family.members().isEmpty() ? silentChecks + 1 : 0;
        if (silentChecks < MOST_SILENT_CHECKS) {
            return false;
        }
        keeper.kill();
        return true;
    }

    /** Call it after each KILL. */
    void checkSurvivors(Moment now) {
        deadBy = deadBy.orEarlier(now.plus(TIME_TO_DIE));
        if (!survivorsReported && now.hasReached(deadBy)) {
            survivorsReported = true;
            family.members().stream()
                    .limit(1)
                    .forEach(process ->
                            tell("cannot end process " + process.pid() + " (" + Text.printable(process.name())
                                    + Processes.owner(process.pid())
                                            .map(user -> ", user " + user)
                                            .orElse("") + ") of task "
                                    + attempt.task() + ". The task keeps its devices until that process is gone."));
        }
    }

    void tell(String notice) {
        notices.add(notice);
    }

    List<String> takeNotices() {
        List<String> taken = List.copyOf(notices);
        notices.clear();
        return taken;
    }
}
