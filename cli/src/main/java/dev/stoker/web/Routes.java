package dev.stoker.web;

import com.sun.net.httpserver.HttpExchange;
import dev.stoker.model.UsageException;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the handler of a request. A star in a path stands for a job or a task. */
final class Routes {
    private final List<Route> routes = new ArrayList<>();

    private record Route(String method, Pattern path, Set<String> parameters, Function<Request, Reply> handler) {}

    /** {@code route} is like {@code GET /api/jobs/STAR/tasks?state&limit}, and lists the parameters that it takes. */
    void add(String route, Function<Request, Reply> handler) {
        List<String> words = List.of(route.split("[ ?&]", -1));
        routes.add(new Route(
                words.getFirst(),
                Pattern.compile(words.get(1).replace("*", "([^/]+)")),
                Set.copyOf(words.subList(2, words.size())),
                handler));
    }

    Reply answer(HttpExchange exchange, String body) {
        URI uri = exchange.getRequestURI();
        List<String> allowed = new ArrayList<>();
        for (Route route : routes) {
            Matcher match = route.path.matcher(uri.getRawPath());
            if (match.matches() && route.method.equals(exchange.getRequestMethod())) {
                // In a path, a plus is no space.
                String reference = match.groupCount() == 0
                        ? ""
                        : URLDecoder.decode(match.group(1).replace("+", "%2B"), StandardCharsets.UTF_8);
                if (reference.indexOf('\0') >= 0) {
                    throw new UsageException("a name cannot hold a NUL character");
                }
                return route.handler.apply(
                        new Request(reference, Request.parseQuery(uri.getRawQuery(), route.parameters), body));
            } else if (match.matches()) {
                allowed.add(route.method);
            }
        }
        if (allowed.isEmpty()) {
            throw new Refusal(
                    Refusal.NOT_FOUND, "there is no route " + uri.getRawPath() + "; write a / in a name as %2F");
        }
        exchange.getResponseHeaders().set("Allow", String.join(", ", allowed));
        throw new Refusal(Refusal.WRONG_METHOD, uri.getRawPath() + " takes " + String.join(" or ", allowed));
    }
}
