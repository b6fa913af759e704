package dev.stoker.service.job;

import dev.stoker.model.Counts;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.service.home.Workspace;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;

/** The jobs that follow some others through {@code --after-each}, as they stood before a change to those. */
public final class Downstream {
    private final Workspace workspace;
    private final Map<Long, Counts> before = new TreeMap<>();

    public Downstream(Workspace workspace, Collection<Long> leaders) {
        this.workspace = workspace;
        leaders.forEach(this::survey);
    }

    /** Tells of those that have tasks to run again, and sees that they have an agent. */
    public void wake() {
        before.forEach((id, old) -> workspace.jobs().find(id).ifPresent(job -> {
            Counts now = workspace.jobs().counts(id);
            int gained = now.total() - old.total();
            int freed = old.of(TaskState.SKIPPED) - now.of(TaskState.SKIPPED);
            if (gained > 0 || freed > 0) {
                workspace.note("job " + id + ", which follows job "
                        + job.spec().work().leader() + ", has "
                        + (gained > 0
                                ? Text.count(gained, "new task")
                                        + (now.unsettled() > old.unsettled()
                                                        || now.of(TaskState.CANCELLED) <= old.of(TaskState.CANCELLED)
                                                ? ""
                                                : ", but was cancelled; `stoker retry " + id + "` takes that back")
                                : Text.count(freed, "skipped task") + " waiting again"));
                new QueueJob(workspace, job).ensureAgent();
            }
        }));
    }

    private void survey(long leader) {
        for (long follower : workspace.jobs().followers(leader)) {
            before.put(follower, workspace.jobs().counts(follower));
            survey(follower);
        }
    }
}
