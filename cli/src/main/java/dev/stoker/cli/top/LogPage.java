package dev.stoker.cli.top;

import dev.stoker.model.Attempt;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.process.LogTail;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.Outline;
import dev.stoker.view.Phrases;
import dev.stoker.view.Style;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The end of a task's log. It follows the task through retries, and stands still while it is scrolled back. */
final class LogPage implements Page {
    private static final int LINES_BACK = 2000;

    private final Style style;
    private JobStatus status;
    private Task task;

    /** Null when it has to be read again. */
    private @Nullable List<String> text;

    private List<String> folded = List.of();
    private int foldedAt;
    private int height = 1;

    /** How many lines lie below the screen. */
    private int back;

    LogPage(Style style, JobStatus status, Task task) {

        this.style = style;
        this.status = status;
        this.task = task;
    }

    @Override
    public void refresh() {
        status = status.handle().status();
        task = status.handle().task(task.id().index());
        text = back == 0 ? null : text;
    }

    @Override
    public String title() {
        Attempt attempt = task.latest();
        return "task " + task.id() + " " + task.state().words()
                + (attempt == null ? "" : "  attempt " + attempt.number() + ": " + Phrases.attempt(attempt));
    }

    @Override
    public List<String> lines(int rows, int columns) {
        if (text == null || foldedAt != columns || (back == 0 && height != rows - 1)) {
            height = Math.max(1, rows - 1);
            text = text == null || back == 0 ? read(back == 0 ? height : LINES_BACK) : text;
            folded = TextPage.fold(text, columns);
            foldedAt = columns;
        }
        height = Math.max(1, rows - 1);
        back = Math.max(0, Math.min(back, folded.size() - height));
        List<String> lines = new ArrayList<>(
                List.of(style.dim("$ " + Text.printable(task.command().shellLine()))));
        lines.addAll(folded.subList(Math.max(0, folded.size() - back - height), folded.size() - back));
        return lines;
    }

    @Override
    public void move(int lines) {
        int before = back;
        back = Math.clamp((long) back - lines, 0, Integer.MAX_VALUE / 2);
        text = before == 0 || back == 0 ? null : text;
    }

    @Override
    public int height() {
        return height;
    }

    @Override
    public Optional<Outline.Entry> selected() {
        return Optional.of(new Outline.Entry(status, task));
    }

    @Override
    public List<String> hints() {
        return List.of("q back", back == 0 ? "↑ scroll" : "end follow again", "c cancel", "r retry");
    }

    private List<String> read(int count) {
        Attempt attempt = task.latest();
        if (attempt == null) {
            String why = status.handle().why(task);
            return List.of(Text.printable("It has not run" + (why.isEmpty() ? "." : ": " + why)));
        }
        try {
            List<String> lines = new ArrayList<>(LogTail.lines(status.handle().log(attempt), count));
            if (lines.isEmpty() || lines.size() == LINES_BACK) {
                lines.addFirst(
                        lines.isEmpty() ? "No output." : "Earlier lines are in `stoker logs " + task.id() + "`.");
            }
            return lines;
        } catch (UsageException | StokerException e) {
            return List.of(Text.printable(String.valueOf(e.getMessage())));
        }
    }
}
