package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.model.Where;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Pausing;
import dev.stoker.service.job.Retry;
import dev.stoker.service.job.Selection;
import dev.stoker.service.job.Target;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;

/** The verbs that change jobs and tasks. Each works on a job, on a task or a range, and on all unfinished jobs. */
final class SteeringRoutes {
    private final Workspaces workspaces;

    SteeringRoutes(Workspaces workspaces) {
        this.workspaces = workspaces;
    }

    void addTo(Routes routes) {
        verb(routes, "cancel", Selection::cancel);
        verb(routes, "hold", Selection::hold);
        verb(routes, "unhold", Selection::unhold);
        verb(routes, "pause", chosen -> new Pausing(chosen, true).request());
        verb(routes, "unpause", chosen -> new Pausing(chosen, false).request());
        route(routes, "retry", this::retry);
    }

    /** {@code change} returns how many tasks it concerned. */
    private void verb(Routes routes, String verb, ToIntFunction<Selection> change) {
        route(routes, verb, (chosen, body) -> {
            if (!body.keys().isEmpty()) {
                throw new UsageException("this route takes no fields");
            }
            return new Json().put("tasks", chosen.stream().mapToInt(change).sum());
        });
    }

    private void route(Routes routes, String verb, BiFunction<List<Selection>, Json, Json> change) {
        for (String scope : List.of("jobs/*", "tasks/*", "all")) {
            routes.add("POST /api/" + scope + "/" + verb + "?state&where", request -> {
                Json body = request.json();
                return Reply.of(workspaces.change(
                        workspace -> change.apply(select(new Inspector(workspace).settled(), scope, request), body)));
            });
        }
    }

    private static List<Selection> select(Inspector inspector, String scope, Request request) {
        Set<TaskState> states = request.states();
        Where where = Where.parse(request.all("where"));
        if (scope.equals("all")) {
            return Selection.unfinished(inspector, states, where);
        }
        Selection named = scope.equals("jobs/*")
                ? Selection.of(JobRoutes.job(inspector, request).whole())
                : tasks(inspector, request);
        return List.of(named.narrowed(states, where));
    }

    private static Selection tasks(Inspector inspector, Request request) {
        Selection named = Refusal.found(() -> Selection.of(inspector, request.reference()));
        return named.isWhole()
                ? Selection.of(new Target(
                        named.handle(), named.handle().whole().task().id().index()))
                : named;
    }

    private Json retry(List<Selection> chosen, Json body) {
        if (!body.keys().isEmpty()) {
            throw new UsageException("this route takes no fields");
        }
        return new Json()
                .put(
                        "tasks",
                        Retry.of(chosen, UnaryOperator.identity(), false, null).stream()
                                .mapToInt(Integer::intValue)
                                .sum());
    }
}
