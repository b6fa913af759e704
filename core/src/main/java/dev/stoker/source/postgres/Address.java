package dev.stoker.source.postgres;

import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Where a PostgreSQL queue is: a URL, completed as psql would from a service file, {@code PG*} variables and defaults. */
public final class Address {
    public static final String VARIABLE = "STOKER_QUEUE";

    private static final Pattern URL = Pattern.compile(
            "(?s)(?<scheme>postgres(?:ql)?://)(?:(?<user>[^:/]*?)(?::(?<password>[^/]*))?@)?(?<hosts>[^/?@]*)(?:/(?<name>[^?@]*))?(?:\\?(?<query>.*))?");
    private static final Pattern HOST = Pattern.compile("(?:\\[(?<six>[^]]+)]|(?<plain>[^:\\[]*))(?::(?<port>\\d*))?");
    private static final Set<String> SECRETS = Set.of("password", "sslpassword");
    private static final Set<String> SSL_MODES =
            Set.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");
    private static final List<String> WRITABLE_TARGETS = List.of("any", "read-write", "primary", "prefer-standby");
    private static final List<String> KEEPALIVES =
            List.of("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count");
    private static final int MOST_PROBES = 127;
    private static final Map<String, String> VARIABLES = variables();

    private final Map<String, String> settings = new TreeMap<>();
    private final Map<String, String> written = new TreeMap<>();
    private final Map<String, String> environment;
    private final String url;

    /**
     * One server.
     *
     * @param host what to connect to; the directory of a Unix socket if it starts with a slash
     * @param name what its certificate must say, which differs if {@code hostaddr} is given
     */
    record Server(String host, int port, String name) {
        boolean isSocket() {
            return host.startsWith("/");
        }
    }

    /** No message quotes the URL, since a malformed one may show its password anywhere. */
    public Address(String url, Map<String, String> environment) {
        this.url = url.strip();
        this.environment = environment;
        readUrl(parts(this.url));
        settings.putAll(written);
        String service = settings.getOrDefault("service", environment.getOrDefault("PGSERVICE", ""));
        if (!service.isEmpty()) {
            UserFiles.service(service, environment, home()).forEach(settings::putIfAbsent);
        }
        VARIABLES.forEach((key, variable) -> {
            String value = environment.getOrDefault(variable, "");
            if (!value.isEmpty()) {
                settings.putIfAbsent(key, value);
            }
        });
        settings.computeIfAbsent("user", _ -> Machine.userName(Self.uid()));
        settings.putIfAbsent("dbname", user());
        if (!SSL_MODES.contains(get("sslmode", "prefer"))) {
            throw new UsageException("sslmode must be one of " + String.join(", ", new TreeSet<>(SSL_MODES)));
        }
        if (!WRITABLE_TARGETS.contains(get("target_session_attrs", "any"))) {
            throw new UsageException("Stoker writes to its queue, so target_session_attrs must be one of "
                    + String.join(", ", WRITABLE_TARGETS));
        }
        settings.forEach((key, value) -> {
            if (KEEPALIVES.contains(key)) {
                Values.whole(key, value, 0, key.endsWith("count") ? MOST_PROBES : Short.MAX_VALUE);
            }
        });
        servers();
    }

    /** The URL as it was written, less any password. */
    public String withoutPassword() {
        Matcher parts = parts(url);
        String query = Stream.of(group(parts, "query").split("&", -1))
                .filter(pair -> !SECRETS.contains(decode(pair.split("=", 2)[0])))
                .collect(Collectors.joining("&"));
        String user = group(parts, "user");
        return parts.group("scheme")
                + (user.isEmpty() ? "" : user + "@")
                + parts.group("hosts")
                + (parts.group("name") == null ? "" : "/" + parts.group("name"))
                + (query.isEmpty() ? "" : "?" + query);
    }

    public boolean isWrittenWithPassword() {
        return !Collections.disjoint(written.keySet(), SECRETS);
    }

    /** A URL that leads here without this machine's variables. It has no password and names no file. */
    public String portable() {
        boolean sockets = servers().stream().anyMatch(Server::isSocket);
        String hosts = servers().stream()
                .map(server -> (server.name.contains(":") && !sockets ? "[" + server.name + "]" : encode(server.name))
                        + ":" + server.port)
                .collect(Collectors.joining(","));
        String query = Stream.concat(
                        Stream.of("hostaddr", "sslmode", "channel_binding", "target_session_attrs"),
                        KEEPALIVES.stream())
                .filter(settings::containsKey)
                .map(key -> key + "=" + encode(get(key, "")))
                .collect(Collectors.joining("&"));
        return "postgresql://" + encode(user()) + "@" + hosts + "/" + encode(database())
                + (query.isEmpty() ? "" : "?" + query);
    }

    /** Tells this queue's files from those of others in one home. */
    public String digest() {
        return Text.digest(Text.encode(toString())).substring(0, 12);
    }

    /** The environment without this queue's credentials, as tasks may have it. */
    public Map<String, String> scrub(Map<String, String> variables) {
        Map<String, String> clean = new LinkedHashMap<>(variables);
        clean.put(VARIABLE, withoutPassword());
        clean.remove("PGPASSWORD", get("password", ""));
        return clean;
    }

    /** The environment in which another Stoker process reaches this queue. */
    public Map<String, String> credentials() {
        Map<String, String> full = new LinkedHashMap<>(environment);
        full.put(VARIABLE, url);
        return full;
    }

    /** Safe to show. */
    @Override
    public String toString() {
        return user() + "@"
                + servers().stream()
                        .map(server -> server.host + ":" + server.port)
                        .collect(Collectors.joining(",")) + "/" + database();
    }

    String user() {
        return get("user", "");
    }

    String database() {
        return get("dbname", "");
    }

    String get(String key, String otherwise) {
        return settings.getOrDefault(key, otherwise);
    }

    /** Empty if the variable is not set. */
    String variable(String name) {
        return environment.getOrDefault(name, "");
    }

    String home() {
        return environment.getOrDefault("HOME", System.getProperty("user.home"));
    }

    List<Server> servers() {
        String[] names = get("host", "").split(",", -1);
        String[] hosts = settings.containsKey("hostaddr") ? get("hostaddr", "").split(",", -1) : names;
        if (settings.containsKey("host") && names.length != hosts.length) {
            throw new UsageException("the queue has " + names.length + " hosts and " + hosts.length + " in hostaddr");
        }
        String[] ports = get("port", "").split(",", -1);
        if (ports.length > 1 && ports.length != hosts.length) {
            throw new UsageException("the queue has " + hosts.length + " hosts and " + ports.length + " ports");
        }
        return IntStream.range(0, hosts.length)
                .mapToObj(i ->
                        server(hosts[i], ports[Math.min(i, ports.length - 1)], names[Math.min(i, names.length - 1)]))
                .toList();
    }

    private static Server server(String address, String port, String name) {
        String host = address.isEmpty() ? name : address;
        if (!port.isEmpty() && (!port.matches("[1-9]\\d{0,4}") || Integer.parseInt(port) > 0xFFFF)) {
            throw new UsageException("the queue's port must be a number from 1 to 65535");
        }
        if (!host.matches("/.*|[\\w.:%-]*")) {
            throw new UsageException("the queue's host is neither a name, an address nor a directory");
        }
        int number = port.isEmpty() ? 5432 : Integer.parseInt(port);
        boolean inTmp = host.isEmpty()
                && !Files.exists(Path.of("/var/run/postgresql/.s.PGSQL." + number))
                && Files.exists(Path.of("/tmp/.s.PGSQL." + number));
        String place = inTmp ? "/tmp" : host.isEmpty() ? "/var/run/postgresql" : host;
        return new Server(place, number, name.isEmpty() || name.startsWith("/") ? place : name);
    }

    private void readUrl(Matcher parts) {
        List<String> hosts = new ArrayList<>();
        List<String> ports = new ArrayList<>();
        for (String each : parts.group("hosts").split(",", -1)) {
            Matcher host = HOST.matcher(each);
            if (!host.matches()) {
                throw malformed();
            }
            hosts.add(group(host, "six") + group(host, "plain"));
            ports.add(group(host, "port"));
        }
        write("user", group(parts, "user"));
        write("password", group(parts, "password"));
        write("host", String.join(",", hosts));
        write("port", String.join("", ports).isEmpty() ? "" : String.join(",", ports));
        write("dbname", group(parts, "name"));
        for (String pair : group(parts, "query").split("&", -1)) {
            String[] sides = pair.split("=", 2);
            String key = decode(sides[0]);
            if (sides.length == 2
                    && (VARIABLES.containsKey(key) || key.equals("sslpassword") || KEEPALIVES.contains(key))) {
                write(key, sides[1]);
            } else if (pair.equals("ssl=true")) {
                write("sslmode", "require");
            } else if (!pair.isEmpty()) {
                throw new UsageException("the queue's URL has an unknown parameter"
                        + (sides.length == 2 && key.matches("[a-z_]{1,30}") ? ", " + key : ""));
            }
        }
    }

    private void write(String key, String encoded) {
        if (!encoded.isEmpty()) {
            written.put(key, decode(encoded));
        }
    }

    private static Matcher parts(String url) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw malformed();
        }
        return parts;
    }

    private static String group(Matcher matcher, String name) {
        return Objects.requireNonNullElse(matcher.group(name), "");
    }

    private static String decode(String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
        } catch (IllegalArgumentException e) {
            throw malformed();
        }
    }

    private static String encode(String text) {
        return OsPaths.percentEncode(text).replace("/", "%2F");
    }

    private static UsageException malformed() {
        return new UsageException(
                "the queue must be a URL like postgresql://user@host/database; in a password, write / as %2F and % as %25");
    }

    private static Map<String, String> variables() {
        Map<String, String> variables = new HashMap<>(Map.of(
                "dbname", "PGDATABASE", "application_name", "PGAPPNAME", "connect_timeout", "PGCONNECT_TIMEOUT"));
        Stream.of(
                        "host",
                        "hostaddr",
                        "port",
                        "user",
                        "password",
                        "passfile",
                        "service",
                        "options",
                        "sslmode",
                        "sslrootcert",
                        "sslcert",
                        "sslkey",
                        "channel_binding",
                        "target_session_attrs",
                        "gssencmode",
                        "client_encoding")
                .forEach(key -> variables.put(key, "PG" + key.replace("_", "").toUpperCase(Locale.ROOT)));
        return variables;
    }
}
