package dev.stoker.service;

import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Stream;

/** Time on GPUs, in milliseconds, by what became of it. */
public final class GpuTime {
    private final double[] amounts = new double[Kind.values().length];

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
        return amounts[kind.ordinal()];
    }

    public double held() {
        return Stream.of(Kind.values())
                .filter(Kind::isHeld)
                .mapToDouble(this::of)
                .sum();
    }

    public double total() {
        return Arrays.stream(amounts).sum();
    }

    void add(Kind kind, double time) {
        amounts[kind.ordinal()] += time;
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
