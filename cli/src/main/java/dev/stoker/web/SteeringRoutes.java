package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.model.Where;
import dev.stoker.service.job.Adjustment;
import dev.stoker.service.job.Amendment;
import dev.stoker.service.job.Difference;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Pausing;
import dev.stoker.service.job.Retry;
import dev.stoker.service.job.Selection;
import dev.stoker.service.job.Target;
import dev.stoker.service.submit.Extension;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;

/** The verbs that change jobs and tasks. Each works on a job, on a task or a range, and on all unfinished jobs. */
final class SteeringRoutes {
    private final Workspaces workspaces;

    private final RequestParser bodies;

    SteeringRoutes(Workspaces workspaces, RequestParser bodies) {
        this.workspaces = workspaces;
        this.bodies = bodies;
    }

    void addTo(Routes routes) {
        verb(routes, "cancel", Selection::cancel);
        verb(routes, "hold", Selection::hold);
        verb(routes, "unhold", Selection::unhold);
        verb(routes, "pause", chosen -> new Pausing(chosen, true).request());
        verb(routes, "unpause", chosen -> new Pausing(chosen, false).request());
        verb(routes, "requeue", Selection::requeue);
        route(routes, "retry", true, this::retry);
        route(
                routes,
                "set",
                true,
                (chosen, body) -> changes(Adjustment.set(chosen, bodies.amendment(body, Amendment.settings()))));
        routes.add("POST /api/jobs/*/add", this::add);
    }

    /** {@code change} returns how many tasks it concerned. */
    private void verb(Routes routes, String verb, ToIntFunction<Selection> change) {
        route(
                routes,
                verb,
                false,
                (chosen, _) ->
                        new Json().put("tasks", chosen.stream().mapToInt(change).sum()));
    }

    private void route(
            Routes routes, String verb, boolean takesFields, BiFunction<List<Selection>, Json, Json> change) {
        for (String scope : List.of("jobs/*", "tasks/*", "all")) {
            routes.add("POST /api/" + scope + "/" + verb + "?state&where", request -> {
                Json body = request.json();
                if (!takesFields && !body.keys().isEmpty()) {
                    throw new UsageException("this route takes no fields");
                }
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
        Retry.Result result = Retry.of(chosen, bodies.amendment(body, Amendment.settings()), false);
        return changes(result.differences())
                .put(
                        "tasks",
                        result.counts().stream().mapToInt(Integer::intValue).sum());
    }

    private Reply add(Request request) {
        Extension.Request more = bodies.addition(request.json());
        return Reply.of(workspaces.change(workspace -> {
            Extension.Added added =
                    new Extension(workspace, JobRoutes.job(new Inspector(workspace).settled(), request), more).store();
            return new Json()
                    .put("tasks", added.tasks())
                    .put("first", added.tasks() == 0 ? null : added.first())
                    .put("left_out", added.known());
        }));
    }

    private static Json changes(List<Difference> differences) {
        return new Json()
                .put(
                        "changes",
                        differences.stream()
                                .map(each -> new Json()
                                        .put("job", each.job())
                                        .put("setting", each.setting().field())
                                        .put("before", each.before())
                                        .put("after", each.after())
                                        .put("effect", each.effect().isEmpty() ? null : each.effect()))
                                .toList());
    }
}
