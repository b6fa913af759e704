package dev.stoker.agent;

import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.load.Spare;

/** How many keepers an agent has descriptors and processes for. It may always have one. */
final class KeeperBudget {
    private static final int FILES_PER_KEEPER = 5;

    /** For the queue, git, the GPU driver and the start of a keeper. */
    private static final int OWN_FILES = 32;

    /** The keeper, the copier of the output, and a guess for the task. */
    private static final int PROCESSES_PER_KEEPER = 8;

    private static final int OWN_PROCESSES = 16;
    private static final int AMPLE_PROCESSES = 8192;
    private static final long FRESH = 5 * Units.SECOND;

    private final AgentListener listener;
    private Moment countedAt = Moment.LONG_AGO;
    private long most = 1;
    private String scarce = "";
    private boolean told;

    KeeperBudget(AgentListener listener) {
        this.listener = listener;
    }

    /** Whether there is room for one more beside so many. */
    boolean hasRoomBeside(int keepers) {
        if (keepers == 0) {
            return true;
        }
        if (countedAt.age() > FRESH) {
            countedAt = Moment.now();
            long byFiles = (Spare.files() - OWN_FILES) / FILES_PER_KEEPER;
            long byProcesses = (Spare.processes(AMPLE_PROCESSES) - OWN_PROCESSES) / PROCESSES_PER_KEEPER;
            most = Math.max(1, keepers + Math.min(byFiles, byProcesses));
            scarce = byFiles <= byProcesses
                    ? "open files (`ulimit -Hn`)"
                    : "processes (`ulimit -u`, or that of a control group)";
        }
        return keepers < most;
    }

    /** Says once that a task has to wait. */
    void noteShortage() {
        if (!told) {
            told = true;
            listener.notice(reason());
        }
    }

    String reason() {
        return "the limit on " + scarce + " leaves room for " + Text.count(most, "task") + " at a time";
    }
}
