package dev.stoker.view;

/** Where a view puts its lines or rows. */
@FunctionalInterface
public interface Sink<T> {
    /** Returns false once nobody wants more, which only a long listing needs to heed. */
    boolean add(T element);
}
