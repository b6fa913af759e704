package dev.stoker.cli.top;

import dev.stoker.model.Task;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.Outline;
import dev.stoker.service.job.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** One job, and all its tasks in order. Only those on the screen are read, so the job may be of any size. */
final class JobPage extends ListPage {

    private final Map<Integer, Task> tasks = new HashMap<>();
    private JobStatus status;

    JobPage(MachinePanel machine, TaskTable table, Target target) {
        super(machine, table);

        status = target.handle().status();
        Integer index = target.index();
        cursor.moveTo(index == null ? 0 : index + 1, size());
    }

    @Override
    public void refresh() {
        status = status.handle().status();
        tasks.clear();
        table.forget();
    }

    /** Says whether there is one. */
    boolean goToNextFailure() {
        OptionalInt next = Outline.nextFailure(status.handle(), cursor.position() - 1);
        next.ifPresent(index -> cursor.moveTo(index + 1L, size()));
        return next.isPresent();
    }

    @Override
    public String title() {
        return "job " + status.job().reference() + "  " + tally(status.counts());
    }

    @Override
    int size() {
        return status.job().tasks() + 1;
    }

    @Override
    Outline.Entry entry(int position) {
        return new Outline.Entry(
                status, position == 0 ? null : tasks.computeIfAbsent(position - 1, status.handle()::task));
    }

    @Override
    public List<String> hints() {
        return List.of("q back", "? help", "enter log", "c cancel", "r retry", "+/- priority", "n next failure");
    }
}
