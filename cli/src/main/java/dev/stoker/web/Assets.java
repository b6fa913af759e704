package dev.stoker.web;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Pattern;

/** The page's files. They hold no data, so they need no token. */
final class Assets {
    private static final Pattern OWN = Pattern.compile("/[a-z]+\\.(js|css|svg)");
    private static final Map<String, String> LIBRARY =
            Map.of("/uplot.js", "uPlot.esm.js", "/uplot.css", "uPlot.min.css");
    private static final Map<String, String> TYPES = Map.of(
            "html", "text/html; charset=utf-8",
            "js", "text/javascript; charset=utf-8",
            "css", "text/css; charset=utf-8",
            "svg", "image/svg+xml");

    private Assets() {}

    static Optional<Reply> find(String path) throws IOException {
        String name;
        if (LIBRARY.containsKey(path)) {
            name = "/META-INF/resources/webjars/uplot/" + libraryVersion() + "/dist/" + LIBRARY.get(path);
        } else if (path.equals("/") || OWN.matcher(path).matches()) {
            name = path.equals("/") ? "page/index.html" : "page" + path;
        } else {
            return Optional.empty();
        }
        String type = TYPES.getOrDefault(name.substring(name.lastIndexOf('.') + 1), "");
        try (InputStream in = Assets.class.getResourceAsStream(name)) {
            return in == null ? Optional.empty() : Optional.of(new Reply(Reply.OK, type, in.readAllBytes()));
        }
    }

    private static String libraryVersion() throws IOException {
        try (InputStream in =
                Assets.class.getResourceAsStream("/META-INF/maven/org.webjars.npm/uplot/pom.properties")) {
            Properties properties = new Properties();
            properties.load(Objects.requireNonNull(in, "uPlot is missing from the package"));
            return properties.getProperty("version");
        }
    }
}
