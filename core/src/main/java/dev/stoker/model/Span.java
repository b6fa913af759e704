package dev.stoker.model;

/** Consecutive tasks of a job, with both ends included. */
public record Span(int first, int last) {
    public static Span of(int index) {
        return new Span(index, index);
    }

    public int size() {
        return last - first + 1;
    }

    /** As users write it after a job and its dot. */
    @Override
    public String toString() {
        return first == last ? Integer.toString(first) : first + ".." + last;
    }

    public boolean contains(int index) {
        return first <= index && index <= last;
    }
}
