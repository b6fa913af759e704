package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.UsageException;
import dev.stoker.model.Where;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.LogSearch;
import dev.stoker.service.job.Selection;
import dev.stoker.service.repeat.Recipe;
import dev.stoker.service.repeat.Rerun;
import dev.stoker.service.repeat.StoredJob;
import dev.stoker.view.MatchView;
import dev.stoker.view.RecipeView;
import java.util.ArrayList;
import java.util.List;

/** Showing how a job was submitted, repeating it, and searching its logs. */
final class HistoryRoutes {
    private final Workspaces workspaces;
    private final RequestParser bodies;

    HistoryRoutes(Workspaces workspaces, RequestParser bodies) {
        this.workspaces = workspaces;
        this.bodies = bodies;
    }

    void addTo(Routes routes) {
        routes.add("GET /api/jobs/*/show", request -> Reply.of(workspaces.read(inspector -> show(inspector, request))));
        routes.add(
                "POST /api/jobs/*/rerun?downstream",
                request -> Reply.of(Reply.CREATED, workspaces.change(workspace -> rerun(workspace, request))));
        routes.add(
                "GET /api/jobs/*/logs?grep&ignore_case&tail&state&where&limit",
                request -> Reply.of(workspaces.read(inspector -> search(inspector, request))));
    }

    private static Json show(Inspector inspector, Request request) {
        JobStatus status = JobRoutes.job(inspector, request).status();
        return RecipeView.json(status, Recipe.of(new StoredJob(inspector.workspace(), status.job())));
    }

    private Json rerun(Workspace workspace, Request request) {
        Inspector inspector = new Inspector(workspace).settled();
        return RecipeView.json(
                inspector,
                Rerun.of(
                        workspace,
                        JobRoutes.job(inspector, request).job(),
                        bodies.amendment(request.json(), Rerun.settings()),
                        request.flag("downstream")));
    }

    private static Json search(Inspector inspector, Request request) {
        String expression = request.text("grep");
        if (expression == null) {
            throw new UsageException("give grep, the expression to search for");
        }
        long limit = request.number("limit", JobRoutes.USUAL_PAGE, 1, LogSearch.MOST_KEPT);
        int tail = (int) request.number("tail", 0, 1, LogSearch.MOST_KEPT);
        LogSearch search =
                new LogSearch(expression, request.flag("ignore_case"), tail == 0 ? null : Integer.valueOf(tail));
        Selection tasks = Refusal.found(() -> Selection.of(inspector, request.reference()))
                .narrowed(request.states(), Where.parse(request.all("where")));
        List<Json> matches = new ArrayList<>();
        search.search(tasks, match -> matches.add(MatchView.json(match)) && matches.size() <= limit);
        return new Json()
                .put("matches", matches.stream().limit(limit).toList())
                .put("more", matches.size() > limit)
                .put("notes", search.notes());
    }
}
