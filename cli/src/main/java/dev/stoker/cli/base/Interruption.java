package dev.stoker.cli.base;

import dev.stoker.model.Units;
import dev.stoker.os.Processes;
import dev.stoker.os.Signals;
import dev.stoker.service.run.Foreground;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Turns Ctrl-C, TERM and a closed terminal into the end of a foreground job. */
public final class Interruption {
    private final AtomicInteger signal = new AtomicInteger();

    public Interruption(Foreground run, Consumer<String> notices) {
        String grace = Units.duration(run.job().spec().policy().limits().grace());
        Signals.on(
                number -> {
                    boolean first = signal.compareAndSet(0, number);
                    // A closing terminal sends HUP more than once, which is no reason to cut the grace time.
                    if (first || number != Processes.HUP) {
                        notices.accept(
                                first
                                        ? "stopping: tasks get " + grace + " to end; Ctrl-C again kills them now"
                                        : "killing the tasks");
                        run.interrupt();
                    }
                },
                "INT",
                "TERM",
                "HUP");
    }

    /** The code for the first signal, or {@code otherwise} if there was none. */
    public int exitCode(int otherwise) {
        return signal.get() == 0 ? otherwise : Processes.SIGNALLED + signal.get();
    }
}
