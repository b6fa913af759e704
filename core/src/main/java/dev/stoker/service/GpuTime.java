package dev.stoker.service;

import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Time on GPUs, in milliseconds, by what became of it. */
public final class GpuTime {
    private final Map<Kind, Double> amounts = new EnumMap<>(Kind.class);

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
    }

    /** {@code measured} is the share of the time that has readings, and {@code busy} the share of that with a kernel. */
    void addHeld(double time, double measured, double busy) {
        add(Kind.USEFUL, time * measured * busy);
        add(Kind.IDLE, time * measured * (1 - busy));
        add(Kind.UNMEASURED, time * (1 - measured));
    }
}
