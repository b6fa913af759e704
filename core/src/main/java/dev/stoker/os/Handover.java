package dev.stoker.os;

import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A command that has handed its work to a thread of this process, to save starting a JVM. If the work fails here in any
 * way, the command does it itself, and the user sees nothing of the first try.
 *
 * @param waiting whether the command still waits for the answer
 */
public record Handover(int pid, long startTicks, BooleanSupplier waiting) {
    private static final ThreadLocal<@Nullable Handover> CURRENT = new ThreadLocal<>();

    /** Ends the work here. Nothing that copes with a failure may catch it. */
    public static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Declined() {
            super("only the command's own process can do this", null, false, false);
        }
    }

    public static Optional<Handover> current() {
        return Optional.ofNullable(CURRENT.get());
    }

    public static boolean isActive() {
        return CURRENT.get() != null;
    }

    /** Guards a step that would come out differently in the agent, or could harm it. */
    public static void declineIf(BooleanSupplier needsOwnProcess) {
        if (isActive() && needsOwnProcess.getAsBoolean()) {
            throw new Declined();
        }
    }

    public static void decline() {
        declineIf(() -> true);
    }

    /** The process whose cores, limits and control groups count. */
    public static int commandPid() {
        Handover handover = CURRENT.get();
        return handover == null ? Self.pid() : handover.pid;
    }

    /** Does the command's work on this thread. */
    public void run(Self.Caller caller, Runnable work) {
        CURRENT.set(this);
        Self.actFor(caller);
        try {
            work.run();
        } finally {
            CURRENT.remove();
            Self.actForNobody();
        }
    }
}
