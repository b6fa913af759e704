package dev.stoker.cli.config;

import dev.stoker.input.SavedText;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.os.OsPaths;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;
import picocli.CommandLine.Model.OptionSpec;

/** One {@code stoker.toml}, with every key and value checked, also those of profiles that are not in use. */
final class ConfigFile {
    private final Path path;
    private final Keys keys;
    private final Layer defaults;
    private final Map<String, Layer> profiles = new LinkedHashMap<>();

    ConfigFile(Path path, Keys keys) {
        this.path = path;
        this.keys = keys;
        TomlTable top = parse();
        defaults = layer(name(), top, true);
        if (top.get(List.of(Keys.PROFILE)) instanceof TomlTable named) {
            named.entrySet().forEach(profile -> {
                if (!(profile.getValue() instanceof TomlTable table)) {
                    throw fault(
                            named.inputPositionOf(List.of(profile.getKey())),
                            "a profile needs a name, as in [profile.NAME]");
                }
                profiles.put(profile.getKey(), layer("profile " + profile.getKey() + " of " + name(), table, false));
            });
        }
    }

    String name() {
        return OsPaths.text(path);
    }

    Layer defaults() {
        return defaults;
    }

    Map<String, Layer> profiles() {
        return profiles;
    }

    private TomlTable parse() {
        String text = SavedText.decode(OwnFile.read(path));
        List<String> lines = text.lines().toList();
        for (int i = 0; i < lines.size(); i++) {
            if (Text.hasRawBytes(lines.get(i)) || lines.get(i).indexOf('\0') >= 0) {
                throw fault(TomlPosition.positionAt(i + 1, 1), "this is not UTF-8 text; save the file as UTF-8");
            }
        }
        TomlParseResult parsed = Toml.parse(text);
        if (parsed.hasErrors()) {
            TomlParseError first = parsed.errors().getFirst();
            int line = first.position().line();
            throw fault(
                    first.position(),
                    first.getMessage() + hint(line <= lines.size() ? lines.get(line - 1) : "", first));
        }
        return parsed;
    }

    private Layer layer(String source, TomlTable table, boolean isTop) {
        Map<String, List<String>> values = new LinkedHashMap<>();
        table.entrySet().forEach(entry -> {
            if (isTop && entry.getKey().equals(Keys.PROFILE) && entry.getValue() instanceof TomlTable) {
                return;
            }
            try {
                OptionSpec option = keys.option(entry.getKey(), entry.getValue());
                if (values.put(
                                Keys.of(option),
                                Keys.typed(option, entry.getValue(), Objects.requireNonNull(path.getParent())))
                        != null) {
                    throw new UsageException(Keys.of(option) + " is set twice");
                }
            } catch (UsageException e) {
                throw fault(table.inputPositionOf(List.of(entry.getKey())), String.valueOf(e.getMessage()));
            }
        });
        return new Layer(source, values);
    }

    private UsageException fault(@Nullable TomlPosition position, String complaint) {
        return new UsageException(name() + (position == null ? "" : ", line " + position.line()) + ": " + complaint);
    }

    private static String hint(String line, TomlParseError error) {
        if (line.indexOf('\u00A0') >= 0) {
            return "\nThe line has a no-break space; type a plain one.";
        }
        boolean unquoted = line.matches("[^=#]*=[^\"']+")
                && !String.valueOf(error.getMessage()).contains("previously defined");
        return unquoted ? "\nText goes in straight quotes, as in timeout = \"2h\"." : "";
    }
}
