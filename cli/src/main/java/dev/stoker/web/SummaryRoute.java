package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.TaskState;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.Overview;
import dev.stoker.view.StatusJson;
import java.util.List;

/** Totals over all jobs, and the jobs that no agent works on. */
final class SummaryRoute {
    private final Workspaces workspaces;
    private final List<String> directories;

    SummaryRoute(Workspaces workspaces, List<String> directories) {
        this.workspaces = workspaces;
        this.directories = directories;
    }

    void addTo(Routes routes) {
        routes.add("GET /api/summary", request -> Reply.of(workspaces.read(this::summary)));
    }

    private Json summary(Inspector inspector) {
        List<JobStatus> jobs = new Overview(inspector, directories).jobs(0);
        long sharedFailures = jobs.stream()
                .filter(status -> status.job().isShared())
                .mapToLong(status -> status.counts().failures())
                .sum();
        return new Json()
                .put("running", tasks(jobs, TaskState.RUNNING))
                .put("queued", tasks(jobs, TaskState.QUEUED))
                .put("failed", inspector.failureCount() + sharedFailures)
                .put("silent", inspector.silent().size())
                .put(
                        "unattended",
                        jobs.stream()
                                .filter(JobStatus::unattended)
                                .map(status -> new Json()
                                        .put("job", StatusJson.id(status.job()))
                                        .put("why", status.whyWaiting()))
                                .toList());
    }

    private static long tasks(List<JobStatus> jobs, TaskState state) {
        return jobs.stream().mapToLong(status -> status.counts().of(state)).sum();
    }
}
