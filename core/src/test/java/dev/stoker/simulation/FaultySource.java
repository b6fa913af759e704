package dev.stoker.simulation;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.LockedException;
import dev.stoker.model.StorageException;
import dev.stoker.source.Source;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lets faults fall around each write to a queue, and has what was written checked once it is committed. */
final class FaultySource implements InvocationHandler {
    private static final Set<String> WRITES =
            Set.of("claim", "finish", "excuse", "noteStop", "annotate", "saveMetrics", "conclude");

    private final World world;
    private final Source real;
    private final List<SimJob> jobs;
    private final Consumer<@Nullable SimProcess> writer;
    private final List<Runnable> uponCommit = new ArrayList<>();
    private boolean impatient;

    /** {@code writer} is told who is in a transaction. */
    FaultySource(World world, Source real, List<SimJob> jobs, Consumer<@Nullable SimProcess> writer) {
        this.world = world;
        this.real = real;
        this.jobs = jobs;
        this.writer = writer;
    }

    Source proxy() {
        return (Source) Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Source.class}, this);
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (method.getName().equals("atomically")) {
            return atomically((Supplier<?>) arguments[0]);
        }
        impatient |= method.getName().equals("beImpatient");
        if (WRITES.contains(method.getName())) {
            expose(method.getName(), arguments);
        }
        try {
            Object result = method.invoke(real, arguments);
            if (method.getName().equals("conclude") && result.equals(true)) {
                uponCommit.add(() -> jobs.stream().filter(job -> job.dependent).forEach(world.guarantees::written));
            }
            return result;
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private void expose(String write, Object[] arguments) {
        Attempt attempt = Stream.of(arguments)
                .filter(Attempt.class::isInstance)
                .map(Attempt.class::cast)
                .findFirst()
                .orElse(null);
        world.exposed(write);
        try {
            world.mayFail("write refused", write);
        } catch (StorageException e) {
            if (write.equals("noteStop")) {
                world.guarantees.stoppedUnrecorded.add(attempt.id());
            }
            throw e;
        }
        if (attempt != null) {
            uponCommit.add(() -> world.guarantees.written(
                    job(attempt.task().job()), attempt.task().index()));
        } else if (write.equals("excuse")) {
            uponCommit.add(() -> world.guarantees.written(job(((Job) arguments[0]).id())));
        }
    }

    private Object atomically(Supplier<?> steps) {
        SimProcess self = world.self();
        if (world.oneIn(world.faultOdds) && impatient) {
            world.note("queue locked", self);
            throw new LockedException("the queue is locked", new IllegalStateException());
        }
        Object result;

        writer.accept(self);
        try {
            result = QueueFile.<Object>dying(real::atomically, () -> {
                Object value = steps.get();
                if (!uponCommit.isEmpty()) {
                    world.exposed("a commit");
                    world.mayFail("write refused", "a commit");
                }
                return value;
            });
        } finally {
            if (self.isAlive()) {
                writer.accept(null);
            }
        }
        if (!uponCommit.isEmpty()) {
            uponCommit.forEach(Runnable::run);
            uponCommit.clear();
            world.exposed("the reply to a commit");
            world.mayFail("reply lost", "a commit");
        }
        return result;
    }

    private SimJob job(long id) {
        return jobs.stream().filter(job -> job.id == id).findFirst().orElseThrow();
    }
}
