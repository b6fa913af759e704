package dev.stoker.cli.top;

import java.util.stream.IntStream;

/** A selected line in a list that may be longer than its window. */
final class Cursor {
    private int position;
    private int top;
    private int height = 1;

    int position() {
        return position;
    }

    int height() {
        return height;
    }

    void moveTo(long wanted, int size) {
        position = Math.clamp(wanted, 0, Math.max(0, size - 1));
    }

    /** The lines to show, scrolled no further than the selection needs. */
    IntStream window(int rows, int size) {
        height = Math.max(1, rows);
        top = Math.clamp(Math.min(top, size - height), Math.max(0, position - height + 1), position);
        return IntStream.range(top, Math.min(size, top + height));
    }
}
