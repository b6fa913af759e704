package dev.stoker.os;

import dev.stoker.model.Text;
import java.io.ByteArrayOutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Paths that keep their bytes under any locale. The JVM's own conversions lose what the locale cannot spell. */
public final class OsPaths {
    private OsPaths() {}

    /** An absolute path; a relative one is taken from the working directory. */
    public static Path of(String text) {
        String absolute = text.startsWith("/") ? text : Self.directory() + "/" + text;
        return isAscii(absolute)
                ? Path.of(absolute)
                : Path.of(URI.create("file://" + percentEncode(absolute.replaceAll("/+", "/"))));
    }

    public static Path resolve(Path directory, String name) {
        return of(name.startsWith("/") ? name : text(directory) + "/" + name);
    }

    /** The text of an absolute path. */
    public static String text(Path path) {
        String plain = path.toString();
        if (isAscii(plain)) {
            return plain;
        }
        String encoded = path.toUri().getRawPath();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int end = encoded.length() - (encoded.endsWith("/") ? 1 : 0);
        int at = 0;
        while (at < end) {
            boolean escaped = encoded.charAt(at) == '%';
            bytes.write(escaped ? HexFormat.fromHexDigits(encoded, at + 1, at + 3) : encoded.charAt(at));
            at += escaped ? 3 : 1;
        }
        return Text.decode(bytes.toByteArray());
    }

    public static String percentEncode(String path) {
        StringBuilder out = new StringBuilder();
        for (byte b : Text.encode(path)) {
            if (b > 0 && (Character.isLetterOrDigit(b) || "/._-".indexOf(b) >= 0)) {
                out.append((char) b);
            } else {
                out.append('%').append(HexFormat.of().toHexDigits(b));
            }
        }
        return out.toString();
    }

    /** Finds a program as a shell in {@code directory} would. */
    public static Optional<Path> program(String name, Map<String, String> environment, Path directory) {
        Stream<String> places = name.contains("/")
                ? Stream.of(name)
                : Stream.of(environment
                                .getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin")
                                .split(":", -1))
                        .map(entry -> (entry.isEmpty() ? "." : entry) + "/" + name);
        return places.map(place -> resolve(directory, place))
                .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
                .findFirst();
    }

    private static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) >= 0x80) {
                return false;
            }
        }
        return true;
    }
}
