package dev.stoker.cli.top;

import dev.stoker.model.Counts;
import dev.stoker.model.TaskState;
import dev.stoker.service.job.Outline;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** The machine on top, and under it a list of jobs and tasks with a cursor. */
abstract class ListPage implements Page {
    private static final int FOOTNOTE_ROWS = 2;
    private static final int TALL = 20;

    final Cursor cursor = new Cursor();
    final TaskTable table;

    private final MachinePanel machine;

    ListPage(MachinePanel machine, TaskTable table) {
        this.machine = machine;
        this.table = table;
    }

    abstract int size();

    abstract Outline.Entry entry(int position);

    @Override
    public List<String> lines(int rows, int columns) {
        List<String> lines = new ArrayList<>(machine.lines(rows / 2 + 1, columns));
        if (size() == 0) {
            lines.add(table.rule("", columns));
            lines.add("No tasks yet. `stoker run` and `stoker submit` make them.");
            return lines;
        }
        int footnote = rows >= TALL ? FOOTNOTE_ROWS : 0;
        int[] window = cursor.window(rows - lines.size() - 2 - footnote, size()).toArray();
        lines.add(
                table.rule(window.length < size() ? "line " + (cursor.position() + 1) + " of " + size() : "", columns));
        lines.addAll(table.lines(
                Arrays.stream(window).mapToObj(this::entry).toList(), cursor.position() - window[0], columns));
        if (footnote > 0) {
            List<String> note = table.footnote(entry(cursor.position()), footnote, columns);
            while (lines.size() + note.size() < rows) {
                lines.add("");
            }
            lines.addAll(note);
        }
        return lines;
    }

    @Override
    public void move(int lines) {
        cursor.moveTo((long) cursor.position() + lines, size());
    }

    @Override
    public int height() {
        return cursor.height();
    }

    @Override
    public Optional<Outline.Entry> selected() {
        return size() == 0 ? Optional.empty() : Optional.of(entry(cursor.position()));
    }

    /** The counts that call for attention. */
    static String tally(Counts counts) {
        return counts.of(TaskState.RUNNING) + " running  " + counts.of(TaskState.QUEUED) + " queued"
                + (counts.failures() > 0 ? "  " + counts.failures() + " failed" : "");
    }
}
