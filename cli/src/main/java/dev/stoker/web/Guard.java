package dev.stoker.web;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import dev.stoker.model.Limits;
import dev.stoker.model.Text;
import dev.stoker.service.home.MetricsToken;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** Decides who may ask. Every user of the machine, and every page in the owner's browser, can reach loopback. */
final class Guard {
    /** Any port, since a tunnel may have another. A name that an attacker points at loopback is not among these. */
    private static final Pattern LOOPBACK = Pattern.compile("(?i)(localhost|127\\.0\\.0\\.1|\\[::1\\])(:\\d{1,5})?");

    private static final String BEARER = "Bearer ";

    private final String token;
    private final MetricsToken metricsToken;

    Guard(String token, MetricsToken metricsToken) {
        this.token = token;
        this.metricsToken = metricsToken;
    }

    void checkPlace(Headers headers) {
        List<String> hosts = headers.getOrDefault("Host", List.of());
        if (hosts.size() != 1 || !LOOPBACK.matcher(hosts.getFirst()).matches()) {
            throw new Refusal(
                    Refusal.FORBIDDEN, "the Host must be localhost or 127.0.0.1; from another machine, use ssh -L");
        }
        if (!headers.getOrDefault("Origin", List.of()).stream()
                .allMatch(("http://" + hosts.getFirst())::equalsIgnoreCase)) {
            throw new Refusal(Refusal.FORBIDDEN, "requests from other pages are refused");
        }
    }

    void checkToken(Headers headers, boolean forMetrics) {
        String header = Objects.requireNonNullElse(headers.getFirst("Authorization"), "");
        String given = header.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? header.substring(BEARER.length()).strip()
                : "";
        if (!same(token, given)
                && !(forMetrics
                        && metricsToken
                                .value()
                                .filter(lasting -> same(lasting, given))
                                .isPresent())) {
            throw new Refusal(
                    Refusal.UNAUTHORISED, "send the token that `stoker web` printed, as Authorization: Bearer TOKEN");
        }
    }

    /** Reads no more than the limit, whatever length the request states. */
    static String body(HttpExchange exchange) throws IOException {
        byte[] bytes = exchange.getRequestBody().readNBytes(Limits.JSON_BYTES + 1);
        if (bytes.length > Limits.JSON_BYTES) {
            throw new Refusal(Refusal.TOO_LARGE, "a request holds at most 1 MiB");
        }
        return Text.decode(bytes);
    }

    /** Takes the same time wherever they differ. */
    private static boolean same(String secret, String given) {
        return MessageDigest.isEqual(Text.encode(secret), Text.encode(given));
    }
}
