package dev.stoker.model;

/** Milliseconds that an attempt may run and may stay silent (0: no limit), and gets between TERM and KILL. */
public record TimeLimits(long timeout, long stall, long grace) {
    public static final TimeLimits NONE = new TimeLimits(0, 0, 30 * Units.SECOND);

    /** The longest that an attempt can hold its devices, or 0 if there is no bound. */
    public long longest() {
        return timeout == 0 ? 0 : timeout + grace;
    }
}
