package dev.stoker.cli.top;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Outline;
import dev.stoker.service.job.Target;
import dev.stoker.service.machine.Trends;
import dev.stoker.view.GpusView;
import dev.stoker.view.Style;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** What is on the screen, and what each key does to it. One thread uses it. */
final class Session {
    private static final long MESSAGE_LIFE = 6 * Units.SECOND;
    private static final List<String> HELP = List.of("""

              ↑ ↓  k j         move or scroll
              PgUp PgDn        by a screen; also b and space
              Home End         to either end; also g and G
              Enter →          open a job's tasks, or a task's log
              n                in a job: go to the next failure
              c                cancel the job or task, after a question
              r                retry what did not succeed, after a question
              + -              raise or lower the job's priority by 1
              p                type the job's priority
              d                every device, holder, process and waiter
              Esc ←            go back
              q                go back, and from the first page quit
              Ctrl-C           quit; tasks run on
            """.split("\n", -1));

    private final Inspector inspector;
    private final Trends trends;
    private final Changes changes;
    private final Style style;
    private final MachinePanel machine;
    private final Deque<Page> pages = new ArrayDeque<>();
    private @Nullable Question question;
    private String message = "";
    private Moment messageAt = Moment.LONG_AGO;

    /** Holds on to its target, whatever moves under the cursor meanwhile. A number is typed; anything else takes y. */
    private record Question(String text, @Nullable StringBuilder number, IntConsumer answer) {}

    Session(Workspace workspace, @Nullable String reference, Changes changes, Style style) {
        this.changes = changes;
        this.style = style;
        inspector = new Inspector(workspace);
        trends = new Trends(workspace);
        machine = new MachinePanel(trends, style);
        TaskTable table = new TaskTable(inspector, style);
        pages.push(
                reference == null
                        ? new OverviewPage(inspector, machine, table)
                        : new JobPage(machine, table, inspector.target(reference)));
    }

    void lookAtMachine() {
        trends.look();
    }

    /** A page whose job has been removed closes; if it is the first, that is the end. */
    void refresh() {
        inspector.settled();
        try {
            pages.getFirst().refresh();
        } catch (UsageException gone) {
            if (pages.size() == 1) {
                throw gone;
            }
            tell(String.valueOf(gone.getMessage()));
            back();
        }
    }

    void tell(String text) {
        message = text;
        messageAt = Moment.now();
    }

    /** Says whether to go on. */
    boolean press(String key) {
        message = "";
        if (question != null) {
            answer(question, key);
            return true;
        }
        Page page = pages.getFirst();
        switch (key) {
            case "q", "escape", "backspace" -> {
                if (pages.size() == 1) {
                    return !key.equals("q");
                }
                back();
            }
            case "up", "down" -> page.move(key.equals("up") ? -1 : 1);
            case "page up", "page down" -> page.move(key.equals("page up") ? -page.height() : page.height());
            case "home", "end" -> page.move(key.equals("home") ? -Integer.MAX_VALUE : Integer.MAX_VALUE);
            case "?", "h" -> show(new TextPage("keys", () -> HELP));
            case "d" -> show(new TextPage("devices", this::devices));
            case "n" -> {
                if (page instanceof JobPage job && !job.goToNextFailure()) {
                    tell("no task of this job has failed");
                }
            }
            default -> page.selected().ifPresent(entry -> act(key, entry));
        }
        return true;
    }

    /** Exactly {@code rows} lines. */
    List<String> screen(int rows, int columns) {
        List<String> body = body(rows, columns);
        List<String> lines = new ArrayList<>(body.subList(0, Math.min(body.size(), rows - 1)));
        while (lines.size() < rows - 1) {
            lines.add("");
        }
        lines.add(footer(columns));
        return lines;
    }

    /** All but the line of keys. */
    List<String> body(int rows, int columns) {
        Page page = pages.getFirst();
        String left = " stoker top  " + page.title();
        String right = Text.printable(Machine.host()) + "  "
                + LocalTime.now(ZoneId.systemDefault()).format(DateTimeFormatter.ofPattern("HH:mm:ss ", Locale.ROOT));
        int gap = columns - Style.width(left + right);
        List<String> lines = new ArrayList<>(
                List.of(style.inverse(gap > 1 ? left + " ".repeat(gap) + right : MachinePanel.cell(left, columns))));
        lines.addAll(page.lines(Math.max(1, rows - 2), columns));
        return lines;
    }

    String footer(int columns) {
        if (question != null) {
            return style.paint(
                    TaskState.HELD,
                    " " + question.text + (question.number == null ? " y/n" : " " + question.number + "_"));
        }
        if (!message.isEmpty() && messageAt.age() < MESSAGE_LIFE) {
            return style.paint(TaskState.HELD, " " + Text.printable(message.replace('\n', ' ')));
        }
        String line = "";
        for (String hint : pages.getFirst().hints()) {
            int space = hint.indexOf(' ');
            String longer = line + " " + style.bold(hint.substring(0, space)) + style.dim(hint.substring(space)) + " ";
            line = Style.width(longer) <= columns ? longer : line;
        }
        return line;
    }

    private void act(String key, Outline.Entry entry) {
        Target target = entry.target();
        Job job = target.job();
        Counts counts = entry.status().counts();
        boolean whole = entry.task() == null;
        switch (key) {
            case "enter", "l" -> open(entry);
            case "c" ->
                question = new Question(
                        "Cancel " + target + (whole ? " (" + Text.count(counts.unsettled(), "task") + ")?" : "?"),
                        null,
                        _ -> changes.cancel(target));
            case "r" -> question = new Question("Retry " + target + "?", null, _ -> changes.retry(target));
            case "+", "=", "-" -> changes.prioritise(target.handle(), old -> old + (key.equals("-") ? -1 : 1));
            case "p" ->
                question = new Question(
                        "Priority of job " + job.reference() + ", now " + job.priority() + ":",
                        new StringBuilder(),
                        number -> changes.prioritise(target.handle(), _ -> number));
            default -> {}
        }
    }

    private void answer(Question asked, String key) {
        StringBuilder number = asked.number;
        if (number == null) {
            question = null;
            if (key.equalsIgnoreCase("y")) {
                asked.answer.accept(0);
            }
        } else if (key.equals("enter") || key.equals("escape") || key.equals("q")) {
            question = null;
            if (key.equals("enter") && number.toString().matches("-?\\d+")) {
                asked.answer.accept(Integer.parseInt(number.toString()));
            }
        } else if (key.equals("backspace")) {
            number.setLength(Math.max(0, number.length() - 1));
        } else if ((number + key).matches("-?\\d{0,7}")) {
            number.append(key);
        }
    }

    private void open(Outline.Entry entry) {
        if (pages.getFirst() instanceof ListPage list) {
            Task task = list.table.taskOf(entry);
            if (task != null) {
                show(new LogPage(style, entry.status(), task));
            } else if (list instanceof OverviewPage) {
                show(new JobPage(machine, new TaskTable(inspector, style), entry.target()));
            }
        }
    }

    private void show(Page page) {
        if (pages.getFirst() instanceof TextPage) {
            pages.pop();
        }
        pages.push(page);
        refresh();
    }

    private void back() {
        pages.pop();
        refresh();
    }

    private List<String> devices() {
        List<String> lines = new ArrayList<>();
        if (!trends.trouble().isEmpty()) {
            lines.add(Text.printable(trends.trouble()));
        }
        new GpusView(new Style(1, true, false), true).render(trends.sheet(), trends.lab(), lines::add);
        return lines;
    }
}
