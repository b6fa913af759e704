package dev.stoker.view;

import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Usage;
import dev.stoker.service.report.Mean;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** For how long a run's attempts held devices, and what the devices did meanwhile. */
final class HeldTime {
    private final long since;
    private final Map<List<String>, Holders> devices = new HashMap<>();
    private final Mean utilisation = new Mean();
    private final Mean busySms = new Mean();
    private double held;

    /** The attempts on one device, which have equal parts of its time. */
    private static final class Holders {
        private final Map<Long, Double> partsAtStart = new HashMap<>();

        /** One holder's share of the device's time, summed from the start. */
        private double part;

        private long at;

        void advance(long to) {
            if (!partsAtStart.isEmpty()) {
                part += (double) Math.max(0, to - at) / partsAtStart.size();
            }
            at = partsAtStart.isEmpty() ? to : Math.max(at, to);
        }
    }

    /** What an adopted attempt held before {@code since} does not count. */
    HeldTime(long since) {
        this.since = since;
    }

    void started(Attempt attempt) {
        for (Holders holders : holdersOf(attempt)) {
            holders.advance(Math.max(since, attempt.startedAt()));
            holders.partsAtStart.put(attempt.id(), holders.part);
        }
    }

    void ended(Attempt attempt) {
        Ending ending = attempt.ending();
        Usage usage = ending == null ? Usage.UNKNOWN : ending.usage();
        for (Holders holders : holdersOf(attempt)) {
            holders.advance(attempt.startedAt() + attempt.elapsed(0));
            Double before = holders.partsAtStart.remove(attempt.id());
            if (before != null) {
                held += holders.part - before;
                utilisation.add(holders.part - before, usage.utilisation());
                busySms.add(holders.part - before, usage.busySms());
            }
        }
    }

    /** Such as "; devices held 97% of the time", of so many milliseconds on all devices together. */
    String share(long available) {
        return devices.isEmpty() || available == 0
                ? ""
                : "; devices held " + Math.min(100, Math.round(held) * 100 / available) + "% of the time";
    }

    /** Nothing where no driver tells, or where most tasks were too short for a reading. */
    Optional<String> computing() {
        Long time = utilisation.percentOf(held);
        Long sms = busySms.percentOf(held);
        return Optional.ofNullable(time)
                .map(percent -> "While held, the GPUs computed " + percent + "% of the time"
                        + (sms == null ? "." : ", and on average " + sms + "% of their SMs were busy."));
    }

    private List<Holders> holdersOf(Attempt attempt) {
        return attempt.location().gpus().stream()
                .map(id -> devices.computeIfAbsent(List.of(attempt.location().host(), id), _ -> new Holders()))
                .toList();
    }
}
