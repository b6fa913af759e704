package dev.stoker.service.report;

import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Time on GPUs, in milliseconds, by what became of it. */
public final class GpuTime {
    private final Map<Kind, Double> amounts = new EnumMap<>(Kind.class);
    private final Mean busySms = new Mean();

    public enum Kind {
        /** Held, and a kernel ran. */
        USEFUL,
        /** Held, and no kernel ran. */
        IDLE,
        /** Held by an attempt that failed, timed out or was lost. */
        LOST,
        /** Held, and nobody read the utilisation. */
        UNMEASURED,
        /** With a colleague or a process outside Stoker, or faulty. */
        OTHERS,
        FREE,
        /** Nobody looked. */
        UNKNOWN;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }

        /** Whether a job can have it. */
        public boolean isHeld() {
            return compareTo(UNMEASURED) <= 0;
        }
    }

    public double of(Kind kind) {
        return amounts.getOrDefault(kind, 0.0);
    }

    public double held() {
        return Stream.of(Kind.values())
                .filter(Kind::isHeld)
                .mapToDouble(this::of)
                .sum();
    }

    /** Over the time that is {@link #held}, lost time included. */
    public Mean busySms() {
        return busySms;
    }

    public double total() {
        return Stream.of(Kind.values()).mapToDouble(this::of).sum();
    }

    void add(Kind kind, double time) {
        amounts.merge(kind, time, Double::sum);
    }

    void add(GpuTime other) {
        for (Kind kind : Kind.values()) {
            add(kind, other.of(kind));
        }
        busySms.add(other.busySms);
    }

    void addHeld(double time, Load utilisation) {
        add(Kind.USEFUL, time * utilisation.measured * utilisation.busy);
        add(Kind.IDLE, time * utilisation.measured * (1 - utilisation.busy));
        add(Kind.UNMEASURED, time * (1 - utilisation.measured));
    }

    void addBusySms(double time, Load sms) {
        busySms.add(time * sms.measured, 100 * sms.busy);
    }

    /** {@code measured} is the share of some time that has readings, and {@code busy} their mean, from 0 to 1. */
    record Load(double measured, double busy) {}
}
