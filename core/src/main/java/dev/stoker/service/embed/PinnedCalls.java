package dev.stoker.service.embed;

import dev.stoker.model.StokerException;
import dev.stoker.model.UsageException;
import dev.stoker.os.Cores;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/** Runs functions on threads of their own that are pinned to cores, so that the caller's affinity stays as it is. */
public final class PinnedCalls {
    private final Map<Integer, Integer> callsByCore = new HashMap<>();

    PinnedCalls() {}

    public <T extends @Nullable Object> T onCore(int core, Callable<T> work) throws Exception {
        List<Integer> allowed = Cores.allowed();
        if (!allowed.contains(core)) {
            throw new UsageException("core " + core + " is not among those that this process may use: " + allowed);
        }
        return run(take(List.of(core), 1), work);
    }

    public <T extends @Nullable Object> T onCores(int count, Callable<T> work) throws Exception {
        List<Integer> allowed = Cores.allowed();
        if (count < 1 || count > allowed.size()) {
            throw new UsageException(count + " is not a number of cores from 1 to " + allowed.size()
                    + "; this process may use " + allowed);
        }
        return run(take(allowed, count), work);
    }

    /** The cores that the fewest other calls are on. */
    private synchronized List<Integer> take(List<Integer> candidates, int count) {
        List<Integer> cores = new ArrayList<>(candidates);
        cores.sort(Comparator.comparingInt(core -> callsByCore.getOrDefault(core, 0)));
        List<Integer> taken = cores.subList(0, count);
        count(taken, 1);
        return taken;
    }

    private synchronized void count(List<Integer> cores, int change) {
        cores.forEach(core -> callsByCore.merge(core, change, Integer::sum));
    }

    private <T extends @Nullable Object> T run(List<Integer> cores, Callable<T> work) throws Exception {
        FutureTask<T> call = new FutureTask<>(() -> {
            if (!Cores.pin(0, cores)) {
                throw new StokerException("the system refuses to pin a thread to cores " + cores);
            }
            return work.call();
        });
        try {
            Thread thread = new Thread(call, "stoker-pinned");
            thread.start();
            awaitEnd(call, thread);
        } finally {
            count(cores, -1);
        }
        if (call.state() == Future.State.SUCCESS) {
            return call.resultNow();
        }
        if (call.exceptionNow() instanceof Exception e) {
            throw e;
        }
        throw (Error) call.exceptionNow();
    }

    /** An interrupt is passed on, and it is for the function to end. */
    private static void awaitEnd(Future<?> call, Thread thread) {
        boolean interrupted = false;
        while (!call.isDone()) {
            try {
                call.get();
            } catch (InterruptedException e) {
                interrupted = true;
                thread.interrupt();
            } catch (ExecutionException e) {
                // The caller takes it from the future.
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
