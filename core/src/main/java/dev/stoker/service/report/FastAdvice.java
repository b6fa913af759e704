package dev.stoker.service.report;

import dev.stoker.model.Attempt;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.Units;
import dev.stoker.model.Usage;
import dev.stoker.plan.Headroom;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides from the measurements of a job's tasks whether {@code --fast} would have helped, and says why. */
final class FastAdvice {
    private static final int MOST_SHARERS = 16;

    /** The memory assumed for a GPU on another machine whose size is unknown. */
    private static final long SMALL_CARD = 8 * Units.GIB;

    /** Tasks that take turns on a card make it look full while most of its SMs idle. */
    private static final long LOOKS_FULL = 85;

    private static final long FEW_SMS = 50;

    /** The first tasks make their imports in any case, so only later rounds gain. */
    private static final int FEWEST_ROUNDS = 4;

    /** A task that follows another at once can seem to start a moment before that one ends. */
    private static final long CLOCK_SLACK = 10;

    private static final int FEWEST_PYTHON_TASKS = 8;

    /** A shorter task has hardly imported anything, and in a longer one the imports hardly count. */
    private static final long SHORTEST_PYTHON_TASK = 500;

    private static final long LONGEST_PYTHON_TASK = Units.MINUTE;

    private final Needs needs;
    private final Policy policy;
    private final List<Ended> tasks;
    private final boolean complete;

    /** The last attempt of a task. {@code forkable} says that {@code --warm} can fork its command. */
    record Ended(Attempt attempt, boolean succeeded, boolean forkable) {
        Usage usage() {
            return Objects.requireNonNull(attempt.ending()).usage();
        }

        long time() {
            return attempt.elapsed(0);
        }
    }

    /** {@code complete} is false if the tasks are only the first of those that have ended. */
    FastAdvice(Needs needs, Policy policy, List<Ended> tasks, boolean complete) {
        this.needs = needs;
        this.policy = policy;
        this.tasks = tasks;
        this.complete = complete;
    }

    /** A line for each reason. {@code capacity} tells the bytes of a seat's GPU, and is asked only where that decides. */
    List<String> lines(Function<Attempt.Location, @Nullable Long> capacity) {
        return policy.has(Policy.Trait.TAKES_DEVICES)
                ? List.of()
                : Stream.of(needs.packs() ? sideBySide() : sharing(capacity), warm())
                        .flatMap(Optional::stream)
                        .toList();
    }

    /** How many tasks fit on a GPU, by their peak in bytes and their mean load in percent. */
    static int sharers(long peak, long capacity, long load) {
        return (int) Math.min(MOST_SHARERS, Math.min(capacity / Headroom.with(peak), 100 / Math.max(1, load)));
    }

    private Optional<String> sharing(Function<Attempt.Location, @Nullable Long> capacities) {
        Long sms = mean(Usage::busySms);
        Long load = sms != null ? sms : mean(Usage::utilisation);
        // A task that failed may be the one that needed the whole card.
        long peak = tasks.stream()
                .flatMap(task -> Stream.ofNullable(task.usage().peakVram()))
                .reduce(0L, Math::max);
        Collection<List<Ended>> cards = successesByCard();
        boolean waited = policy.parallel() == 0 && cards.stream().anyMatch(card -> card.size() > 1);
        if (!waited || load == null || peak == 0 || sharers(peak, Long.MAX_VALUE, load) < 2) {
            return Optional.empty();
        }
        Optional<Long> capacity = cards.stream()
                .flatMap(card -> Stream.ofNullable(
                        capacities.apply(card.getFirst().attempt.location())))
                .min(Comparator.naturalOrder());
        if (sharers(peak, capacity.orElse(SMALL_CARD), load) < 2) {
            return Optional.empty();
        }
        return Optional.of(subject() + " used at most " + Units.size(peak)
                + capacity.map(bytes -> " of " + Units.size(bytes)).orElse(" of GPU memory")
                + (sms != null ? " and kept " + load + "% of the SMs busy" : " and computed " + load + "% of the time")
                + ". With --fast, which includes --vram auto, several would share each GPU.");
    }

    private Optional<String> sideBySide() {
        Long sms = mean(Usage::busySms);
        Long utilisation = mean(Usage::utilisation);
        if (policy.has(JobSettings.MPS)
                || sms == null
                || sms > FEW_SMS
                || utilisation == null
                || utilisation < LOOKS_FULL
                || successesByCard().stream().allMatch(card -> mostAtOnce(card) < 2)) {
            return Optional.empty();
        }
        return Optional.of(subject() + " shared GPUs that computed " + utilisation + "% of the time with only " + sms
                + "% of their SMs busy. With --fast, which includes --mps, they would not have to take turns.");
    }

    private Optional<String> warm() {
        List<Ended> python = successes()
                .filter(Ended::forkable)
                .sorted(Comparator.comparingLong(Ended::time))
                .toList();
        if (policy.has(JobSettings.WARM)
                || python.size() < Math.max(FEWEST_PYTHON_TASKS, FEWEST_ROUNDS * mostAtOnce(python))) {
            return Optional.empty();
        }
        long median = python.get(python.size() / 2).time();
        return median < SHORTEST_PYTHON_TASK || median > LONGEST_PYTHON_TASK
                ? Optional.empty()
                : Optional.of(
                        (complete ? "" : "The first ") + python.size() + " Python tasks took about "
                                + Units.duration(median)
                                + " each, imports included. With --fast, which includes --warm, they would not repeat the imports.");
    }

    private String subject() {
        return complete ? "Tasks" : "The first " + tasks.size() + " tasks";
    }

    private Stream<Ended> successes() {
        return tasks.stream().filter(Ended::succeeded);
    }

    /** Those that had one GPU. */
    private Collection<List<Ended>> successesByCard() {
        return successes()
                .filter(task -> task.attempt.location().gpus().size() == 1)
                .collect(Collectors.groupingBy(task -> task.attempt.location().host() + " "
                        + task.attempt.location().booking().devices()))
                .values();
    }

    private @Nullable Long mean(Function<Usage, @Nullable Long> percentage) {
        Mean mean = new Mean();
        successes().forEach(task -> mean.add((double) task.time(), percentage.apply(task.usage())));
        return mean.percentOf(
                successes().mapToDouble(task -> (double) task.time()).sum());
    }

    private static int mostAtOnce(List<Ended> tasks) {
        List<Ended> byStart = new ArrayList<>(tasks);
        byStart.sort(Comparator.comparingLong(task -> task.attempt.startedAt()));
        PriorityQueue<Long> ends = new PriorityQueue<>();
        int most = 0;
        for (Ended task : byStart) {
            while (!ends.isEmpty() && ends.element() <= task.attempt.startedAt() + CLOCK_SLACK) {
                ends.remove();
            }
            ends.add(task.attempt.startedAt() + task.time());
            most = Math.max(most, ends.size());
        }
        return most;
    }
}
