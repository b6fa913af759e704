import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Outcome;
import dev.stoker.model.TaskId;
import dev.stoker.model.Usage;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Poll;
import dev.stoker.source.Source;
import dev.stoker.source.postgres.Address;
import dev.stoker.source.lab.Lab;
import dev.stoker.source.lab.LabSource;
import dev.stoker.source.queue.Queue;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

/**
 * Drains the one waiting job of a lab's queue with agents that use the real queue code and start no process. Prints
 * the claims per second, and how many tasks were claimed other than once.
 */
final class LabScale implements LabSource.Duty {
    private static final int DEVICES = 8;
    private static final Attempt.Location SEAT = new Attempt.Location(
            "host", new Booking(List.of("id:a"), 1000, 0, List.of(), 0), List.of("a"), 0, new KeeperId("", 1, 1, 1), "");

    private final String name;
    private final LabSource source;
    private final Job job;
    private final Deque<Attempt> running = new ArrayDeque<>();

    private LabScale(String url, String name) {
        this.name = name;
        Path here = Path.of("").toAbsolutePath();
        Queue.Layout layout = new Queue.Layout(here, here.resolve("logs"), here.resolve("bell"));
        source = new Lab(layout, new Address(url, Map.of())).join(this, ByteLocks.open(here.resolve("locks")));
        job = source.jobs().getFirst();
    }

    public static void main(String[] arguments) {
        List<LabScale> agents = IntStream.range(0, Integer.parseInt(arguments[1]))
                .mapToObj(number -> new LabScale(arguments[0], "agent " + number))
                .toList();
        AtomicIntegerArray claims = new AtomicIntegerArray(agents.getFirst().job.tasks());
        long start = System.nanoTime();
        try (var threads = Executors.newCachedThreadPool()) {
            CompletableFuture.allOf(agents.stream()
                            .map(agent -> CompletableFuture.runAsync(() -> agent.drain(claims), threads))
                            .toArray(CompletableFuture[]::new))
                    .join();
        }
        System.out.println(claims.length() * 1e9 / (System.nanoTime() - start) + " "
                + IntStream.range(0, claims.length()).filter(i -> claims.get(i) != 1).count());
    }

    /** In each turn some of the agent's tasks end, and it fills its devices again. */
    private void drain(AtomicIntegerArray claims) {
        Ending success = new Ending(new Outcome.Exited(0), 1, Usage.UNKNOWN);
        do {
            source.atomically(() -> {
                int ending = Math.min(running.size(), ThreadLocalRandom.current().nextInt(1, DEVICES + 1));
                IntStream.range(0, ending).forEach(_ -> source.finish(job, running.removeFirst(), success));
                if (source.hasChanged()) {
                    source.jobs();
                }
                fill(claims);
                return running.isEmpty() && source.conclude(job, System.currentTimeMillis());
            });
        } while (!running.isEmpty() || awaitsMore());
        source.close();
    }

    /** Another agent may only have been giving the next tasks their rows. */
    private boolean awaitsMore() {
        Poll.pause(50);
        return !source.backlog(job, 1, System.currentTimeMillis()).ready().isEmpty();
    }

    private void fill(AtomicIntegerArray claims) {
        while (running.size() < DEVICES) {
            long now = System.currentTimeMillis();
            Source.Candidate next = source.choose(job, new Source.Candidate(0, 1, false), now);
            if (next == null) {
                return;
            }
            TaskId task = job.task(next.index());
            long id = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
            Attempt attempt = new Attempt(id, task, next.number(), now, SEAT, source.log(task, 1), null, null);
            if (source.claim(attempt)) {
                claims.incrementAndGet(next.index());
                running.add(attempt);
            }
        }
    }

    @Override
    public String home() {
        return name;
    }

    @Override
    public String tag() {
        return "";
    }

    @Override
    public long scope() {
        return 0;
    }

    @Override
    public boolean isServing() {
        return true;
    }

    @Override
    public String refusal(Job offered) {
        return "";
    }

    @Override
    public Json sheet() {
        return new Json();
    }
}
