package dev.stoker.pool.provider;

import dev.stoker.json.Json;
import dev.stoker.model.StorageException;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.os.Self;
import dev.stoker.os.SystemTrust;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderKind;
import dev.stoker.pool.ProviderOption;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Agents as jobs of a running Ray cluster, through its Jobs API. A job's submission id is its tag. An ended job does not
 * prove that its tasks are dead: Ray also fails the job of an unreachable node, and leaves detached processes alone.
 */
final class Ray implements Provider {
    private static final Duration DEADLINE = Duration.ofSeconds(60);
    private static final int MOST_CPUS = 4096;
    private static final int OK = 200;
    private static final int NOT_FOUND = 404;
    private static final int SERVER_ERROR = 500;
    private static final Set<String> LIVE = Set.of("PENDING", "RUNNING");

    private final HttpClient client;
    private final Config config;
    private final Map<String, String> headers;
    private final Launch launch;
    private Set<String> neverPlaced = Set.of();

    /** {@code address} is the dashboard's. {@code agentCpus} is 0 if agents ask for none. */
    record Config(String address, int agentCpus) implements ProviderConfig {
        private static final ProviderOption GPUS =
                ProviderOption.of(ProviderOption.GPUS_PER_AGENT.name(), "N", "the GPUs that each agent asks for.");
        private static final ProviderOption CPUS = ProviderOption.of(
                "--cpus-per-agent",
                "N",
                "the CPUs that each agent asks for. Default: none beside GPUs, else the job's --cpus or 1.");
        private static final ProviderOption ADDRESS = ProviderOption.of(
                "--ray-address", "URL", "the dashboard. Default: RAY_ADDRESS if that is a URL, else port 8265 here.");

        static final ProviderKind KIND = new ProviderKind(
                "ray",
                "Ray job",
                List.of(GPUS, CPUS, ADDRESS),
                given -> new Config(
                        dashboard(given.find(ADDRESS).orElse(null), Self.environment()),
                        given.find(CPUS)
                                .map(text -> Values.whole(CPUS.name(), text, 1, MOST_CPUS))
                                .orElse(0)),
                json -> new Config(json.string("address"), json.has("cpus") ? json.integer("cpus") : 0));

        @Override
        public ProviderKind kind() {
            return KIND;
        }

        @Override
        public Json json() {
            Json json = new Json().put("address", address);
            return agentCpus > 0 ? json.put("cpus", agentCpus) : json;
        }

        /** Ray runs a job that asks for nothing on its head node. */
        @Override
        public ProviderConfig reservingCpus(int cpus) {
            return agentCpus > 0 ? this : new Config(address, cpus);
        }

        @Override
        public OptionalInt cpus() {
            return agentCpus > 0 ? OptionalInt.of(agentCpus) : OptionalInt.empty();
        }

        @Override
        public Provider open(Context context, Launch launch) {
            return new Ray(this, context.environment(), launch);
        }

        @Override
        public String place(Map<String, String> environment) {
            return address;
        }
    }

    private Ray(Config config, Map<String, String> environment, Launch launch) {
        this.config = config;
        this.launch = launch;
        headers = RayHeaders.of(environment);
        HttpClient.Builder builder =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(Duration.ofSeconds(10));
        client = (config.address.startsWith("https") ? builder.sslContext(SystemTrust.context(environment)) : builder)
                .build();
    }

    /** The address given, else the one that Ray's own {@code ray job} would use. */
    private static String dashboard(@Nullable String given, Map<String, String> environment) {
        String text = given != null
                ? given
                : Stream.of("RAY_API_SERVER_ADDRESS", "RAY_ADDRESS")
                        .map(name -> environment.getOrDefault(name, ""))
                        .filter(value -> value.startsWith("http"))
                        .findFirst()
                        .orElse("http://127.0.0.1:8265");
        try {
            URI uri = new URI(text.contains("://") ? text : "http://" + text);
            if (uri.getScheme().matches("https?")
                    && uri.getHost() != null
                    && uri.getPort() < 1 << 16
                    && Stream.of(uri.getUserInfo(), uri.getQuery(), uri.getFragment())
                            .allMatch(Objects::isNull)) {
                return uri.toString().replaceFirst("/+$", "");
            }
        } catch (URISyntaxException e) {
            // Refused below, without repeating what may hold a password.
        }
        throw new UsageException(
                "Ray's address is that of its dashboard, like http://head:8265, with no password in it");
    }

    @Override
    public void check() {
        try {
            parse(get("version")).string("ray_version");
        } catch (StorageException | Json.MalformedException e) {
            throw new UsageException(
                    "no Ray dashboard answers at " + config.address + " (" + e.getMessage()
                            + "); name it with --ray-address",
                    e);
        }
    }

    @Override
    public Start start(String tag, int number) {
        Json job = new Json()
                .put("submission_id", tag)
                // Ray gives the entry point to /bin/sh.
                .put("entrypoint", "exec bash -c '" + launch.line(number).replace("'", "'\\''") + "'")
                .put("entrypoint_num_gpus", launch.startup().gpus())
                // Ray would follow TERM with KILL after 3 s, which is no time for a task's grace.
                .put("runtime_env", Map.of("env_vars", Map.of("RAY_JOB_STOP_WAIT_TIME_S", "120")));
        config.cpus().ifPresent(cpus -> job.put("entrypoint_num_cpus", cpus));
        try {
            HttpResponse<String> answer = send("POST", "jobs/", job.toString());
            if (answer.statusCode() == OK) {
                return new Start.Accepted();
            }
            return answer.statusCode() >= SERVER_ERROR
                    ? new Start.Unknown(complaint(answer))
                    : new Start.Refused(complaint(answer));
        } catch (StorageException e) {
            String why = String.valueOf(e.getMessage());
            return e.getCause() instanceof ConnectException ? new Start.Later(why) : new Start.Unknown(why);
        }
    }

    @Override
    public List<Allocation> list() {
        try {
            List<Json> jobs = parse("{\"jobs\":" + get("jobs/") + "}").objects("jobs", job -> job).stream()
                    .filter(job -> job.has("submission_id"))
                    .toList();
            neverPlaced = jobs.stream()
                    .filter(Ray::waitedTooLong)
                    .map(job -> job.string("submission_id"))
                    .collect(Collectors.toSet());
            return jobs.stream()
                    .filter(job -> LIVE.contains(job.string("status")))
                    .sorted(Comparator.comparingLong(job -> job.has("start_time") ? job.number("start_time") : 0))
                    .map(job -> new Allocation(
                            job.string("submission_id"),
                            job.string("submission_id"),
                            job.string("status").equals("PENDING"),
                            job.string("status").toLowerCase(Locale.ROOT),
                            ""))
                    .toList();
        } catch (Json.MalformedException e) {
            throw new StorageException("Ray's list of jobs is not as expected: " + e.getMessage(), e);
        }
    }

    @Override
    public boolean stop(String tag, boolean onlyIfPending) {
        try {
            if (onlyIfPending && !"PENDING".equals(parse(get("jobs/" + tag)).get("status"))) {
                return true;
            }
            int status = send("POST", "jobs/" + tag + "/stop", "").statusCode();
            return status == OK || status == NOT_FOUND;
        } catch (StorageException e) {
            return false;
        }
    }

    /** Ray fails a job that has waited a quarter of an hour for its GPUs. */
    @Override
    public boolean wasTakenAway(String tag) {
        return neverPlaced.contains(tag);
    }

    @Override
    public String log(String tag) {
        try {
            // Its first line repeats the entry point.
            return parse(get("jobs/" + tag + "/logs")).string("logs").replaceFirst("(?m)^Running entrypoint .*\n", "");
        } catch (StorageException | Json.MalformedException e) {
            return "";
        }
    }

    /** Releases before August 2025 have no such error type, and say it only in the message. */
    private static boolean waitedTooLong(Json job) {
        return "JOB_SUPERVISOR_ACTOR_START_TIMEOUT".equals(job.get("error_type"))
                || String.valueOf(job.get("message")).startsWith("Job supervisor actor failed to start within");
    }

    private String get(String path) {
        HttpResponse<String> answer = send("GET", path, "");
        if (answer.statusCode() != OK) {
            throw new StorageException(complaint(answer));
        }
        return answer.body();
    }

    private HttpResponse<String> send(String method, String path, String body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(config.address + "/api/" + path))
                .timeout(DEADLINE)
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        headers.forEach(request::header);
        try {
            // The request's own timeout ends with the headers.
            return client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                    .orTimeout(DEADLINE.toSeconds() + 1, TimeUnit.SECONDS)
                    .join();
        } catch (CompletionException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            throw new StorageException(
                    cause instanceof ConnectException
                            ? "cannot connect to Ray"
                            : "Ray did not answer: " + Objects.requireNonNullElse(cause.getMessage(), "timed out"),
                    cause);
        }
    }

    private static Json parse(String body) {
        try {
            return Json.parse(body);
        } catch (Json.MalformedException e) {
            throw new StorageException("the answer is not Ray's JSON", e);
        }
    }

    /** An error comes as a Python traceback, whose last line has the cause. */
    private static String complaint(HttpResponse<String> answer) {
        String last = answer.body().strip().lines().reduce("", (earlier, later) -> later);
        return "Ray answers " + answer.statusCode() + ": " + last.substring(0, Math.min(300, last.length()));
    }
}
