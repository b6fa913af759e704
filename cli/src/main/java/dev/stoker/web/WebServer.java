package dev.stoker.web;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.stoker.json.Json;
import dev.stoker.model.Limits;
import dev.stoker.model.StokerException;
import dev.stoker.service.home.MetricsToken;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Overview;
import dev.stoker.service.machine.GpuHistory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The page, its JSON API and the metrics, on loopback. */
public final class WebServer implements AutoCloseable {
    private static final int USUAL_PORT = 7865;
    private static final String LOOPBACK = "127.0.0.1";

    /** Bounds what a user without the token can tie up. The server reads these once, from system properties. */
    private static final Map<String, String> LIMITS = Map.of(
            "jdk.httpserver.maxConnections", "256",
            "sun.net.httpserver.maxReqTime", "20",
            "sun.net.httpserver.maxReqHeaderSize", "65536",
            "sun.net.httpserver.drainAmount", Integer.toString(16 * Limits.JSON_BYTES),
            "sun.net.httpserver.nodelay", "true");

    /** The page loads only its own files, cannot be framed, and cannot turn text into markup. */
    private static final Map<String, String> HEADERS = Map.of(
            "Content-Security-Policy",
            "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
            "Cache-Control",
            "no-store",
            "Cross-Origin-Resource-Policy",
            "same-origin",
            "Referrer-Policy",
            "same-origin",
            "X-Content-Type-Options",
            "nosniff");

    private final String token = MetricsToken.secret();
    private final Routes routes = new Routes();
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("stoker-web").factory());
    private final MetricsToken metricsToken;
    private final Guard guard;
    private final Workspaces workspaces;
    private final GpuHistory history;
    private final HttpServer server;
    private final Consumer<Throwable> faults;

    /**
     * Starts serving.
     *
     * @param port 0 for any, or null for the usual one if that is free
     * @param directories shared ones to show besides the queue
     * @param faults receives internal errors
     */
    public WebServer(
            Workspace workspace,
            @Nullable Integer port,
            List<String> directories,
            RequestParser bodies,
            Consumer<Throwable> faults) {
        this.faults = faults;
        // What cannot be shown is refused now, and not in the browser.
        new Overview(new Inspector(workspace), directories).checked().jobs(0);
        metricsToken = MetricsToken.prepare(workspace.home());
        guard = new Guard(token, metricsToken);
        server = bind(port);
        workspaces = new Workspaces(workspace);
        history = new GpuHistory(workspace);
        new JobRoutes(workspaces, directories, bodies).addTo(routes);
        new SummaryRoute(workspaces, directories).addTo(routes);
        new ResultRoutes(workspaces).addTo(routes);
        new HistoryRoutes(workspaces, bodies).addTo(routes);
        new CurveRoutes(workspaces).addTo(routes);
        new GpuRoutes(workspaces, history, directories, bodies).addTo(routes);
        new Metrics(workspaces, directories).addTo(routes);
        server.createContext("/", this::handle);
        server.setExecutor(threads);
        server.start();
    }

    /** With the token after the #, which a browser sends to nobody. */
    public String address() {
        return "http://" + LOOPBACK + ":" + port() + "/#token=" + token;
    }

    public int port() {
        return server.getAddress().getPort();
    }

    public Path metricsTokenFile() {
        return metricsToken.file();
    }

    @Override
    public void close() {
        server.stop(1);
        threads.shutdown();
        history.close();
        workspaces.close();
    }

    @SuppressWarnings("AddressSelection") // The address is a literal.
    private static HttpServer bind(@Nullable Integer port) {
        LIMITS.forEach(System::setProperty);
        try {
            return HttpServer.create(new InetSocketAddress(LOOPBACK, port == null ? USUAL_PORT : port), 0);
        } catch (IOException e) {
            if (port == null) {
                return bind(0);
            }
            throw new StokerException(
                    "cannot listen on port " + port + ": " + e.getMessage() + "; choose another, or --port 0 for any",
                    e);
        }
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Reply reply;
            try {
                reply = answer(exchange);
            } catch (RuntimeException | OutOfMemoryError e) {
                int status = Refusal.statusOf(e);
                if (status == Refusal.INTERNAL) {
                    faults.accept(e);
                } else if (status == Refusal.UNAUTHORISED) {
                    exchange.getResponseHeaders().set("WWW-Authenticate", "Bearer");
                }
                reply = Reply.of(
                        status,
                        new Json().put("error", status == Refusal.INTERNAL ? "internal error: " + e : e.getMessage()));
            }
            HEADERS.forEach(exchange.getResponseHeaders()::set);
            exchange.getResponseHeaders().set("Content-Type", reply.type());
            // The page measures durations by this clock, and Date has only whole seconds.
            exchange.getResponseHeaders().set("Stoker-Time", Instant.now().toString());
            boolean headersOnly = exchange.getRequestMethod().equals("HEAD");
            exchange.sendResponseHeaders(reply.status(), headersOnly ? -1 : reply.body().length);
            if (!headersOnly) {
                exchange.getResponseBody().write(reply.body());
            }
        }
    }

    private Reply answer(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getRawPath();
        guard.checkPlace(exchange.getRequestHeaders());
        Optional<Reply> asset =
                Set.of("GET", "HEAD").contains(exchange.getRequestMethod()) ? Assets.find(path) : Optional.empty();
        if (asset.isPresent()) {
            return asset.get();
        }
        guard.checkToken(exchange.getRequestHeaders(), path.equals(Metrics.PATH));
        return routes.answer(exchange, Guard.body(exchange));
    }
}
