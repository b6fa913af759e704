package dev.stoker.model;

/** The end of an attempt. */
public record Ending(Outcome outcome, long at, Usage usage) {
    /** The same by a clock that is ahead by {@code lead}. */
    public Ending shifted(long lead) {
        return new Ending(outcome, at + lead, usage);
    }
}
