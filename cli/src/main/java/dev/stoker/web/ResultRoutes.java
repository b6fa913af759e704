package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.Limits;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.results.ResultPages;
import dev.stoker.view.ResultsView;
import dev.stoker.view.StatusJson;

/** A job's results, a page at a time. */
final class ResultRoutes {
    private final Workspaces workspaces;
    private final ResultPages pages = new ResultPages();

    ResultRoutes(Workspaces workspaces) {
        this.workspaces = workspaces;
    }

    void addTo(Routes routes) {
        routes.add(
                "GET /api/jobs/*/results?state&metric&sort&reverse&offset&limit",
                request -> Reply.of(workspaces.read(inspector -> page(inspector, request))));
    }

    private Json page(Inspector inspector, Request request) {
        JobStatus status = JobRoutes.job(inspector, request).status();
        ResultPages.Page page = pages.read(
                status,
                new ResultPages.Question(
                        request.states(), request.text("sort"), request.flag("reverse"), request.all("metric")),
                (int) request.number("offset", 0, 0, Limits.TASKS),
                (int) request.number("limit", JobRoutes.USUAL_PAGE, 1, JobRoutes.LARGEST_PAGE));
        return new Json()
                .put("job", StatusJson.id(status.job()))
                .put("params", status.job().spec().work().names())
                .put("total", page.total())
                .put("warnings", page.warnings())
                .put(
                        "results",
                        page.rows().stream()
                                .map(row -> ResultsView.json(row, page.metrics()))
                                .toList());
    }
}
