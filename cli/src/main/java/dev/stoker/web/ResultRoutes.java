package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.Limits;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.results.Groups;
import dev.stoker.service.results.History;
import dev.stoker.service.results.Query;
import dev.stoker.service.results.ResultPages;
import dev.stoker.service.results.Results;
import dev.stoker.view.ResultsJson;
import java.util.ArrayList;
import java.util.List;

/** A job's results, a page at a time. */
final class ResultRoutes {
    private static final int LARGEST_PAGE_OF_CURVES = 100;

    private final Workspaces workspaces;
    private final ResultPages pages = new ResultPages();

    ResultRoutes(Workspaces workspaces) {
        this.workspaces = workspaces;
    }

    void addTo(Routes routes) {
        routes.add(
                "GET /api/jobs/*/results?state&metric&sort&reverse&offset&limit&where&best&group_by&history",
                request -> Reply.of(workspaces.read(inspector -> page(inspector, request))));
    }

    private Json page(Inspector inspector, Request request) {
        JobStatus status = JobRoutes.job(inspector, request).status();
        Query query = new Query(
                request.states(),
                request.all("metric"),
                request.all("where"),
                request.list("group_by"),
                request.text("sort"),
                request.flag("reverse"),
                null,
                (int) request.number("best", 0, 1, Limits.TASKS));
        Results results = pages.open(status, query);
        History history = request.flag("history") ? new History(results) : null;
        int offset = (int) request.number("offset", 0, 0, Limits.TASKS);
        int limit = (int) request.number(
                "limit", JobRoutes.USUAL_PAGE, 1, history == null ? JobRoutes.LARGEST_PAGE : LARGEST_PAGE_OF_CURVES);
        Json answer = ResultsJson.head(results);
        List<String> warnings = new ArrayList<>();
        if (!query.groupBy().isEmpty()) {
            Groups groups = new Groups(results);
            answer.put("total", groups.all().size())
                    .put(
                            "groups",
                            groups.all().stream()
                                    .skip(offset)
                                    .limit(limit)
                                    .map(group -> ResultsJson.group(group, groups))
                                    .toList());
            groups.omission().ifPresent(warnings::add);
        } else {
            ResultPages.Page page = pages.read(status, results, offset, limit);
            answer.put("total", page.total());
            if (history == null) {
                answer.put(
                        "results",
                        page.rows().stream()
                                .map(row -> ResultsJson.row(row, results.columns()))
                                .toList());
            } else {
                List<Json> points = new ArrayList<>();
                page.rows().forEach(row -> history.visit(row, point -> points.add(ResultsJson.point(point))));
                answer.put("history", points);
                history.remark().ifPresent(warnings::add);
            }
        }
        warnings.addAll(results.warnings());
        return answer.put("warnings", warnings);
    }
}
