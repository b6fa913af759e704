package dev.stoker.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The README or a page of docs/, by its path in the project. */
record ManualPage(String name) {
    private static final Pattern FENCE = Pattern.compile("(?ms)^ *```(\\w*)\n(.*?)^ *```$");
    private static final Pattern UNIT_COMMAND = Pattern.compile("(?m)^Exec\\w+=\\S*/(stoker .*)$");
    private static final Pattern LINK = Pattern.compile("]\\(([^)\\s]+)[^)]*\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

    static List<ManualPage> all() throws IOException {
        try (Stream<Path> docs = Files.list(Sandbox.PROJECT.resolve("docs"))) {
            Stream<String> pages = docs.map(file -> "docs/" + file.getFileName())
                    .filter(name -> name.endsWith(".md"))
                    .sorted();
            return Stream.concat(Stream.of("README.md"), pages)
                    .map(ManualPage::new)
                    .toList();
        }
    }

    /** The commands of each {@code sh} block and systemd unit. No other kind of block may hold a Stoker command. */
    List<List<String>> examples() {
        return FENCE.matcher(text())
                .results()
                .map(block -> commands(block.group(1), block.group(2)))
                .filter(commands -> !commands.isEmpty())
                .toList();
    }

    List<String> relativeLinks() {
        return LINK.matcher(prose().replaceAll("`[^`\n]*`", ""))
                .results()
                .map(link -> link.group(1))
                .filter(target -> !target.matches("[a-z]+:.*"))
                .toList();
    }

    /** As GitHub makes them from the headings. */
    List<String> anchors() {
        return HEADING.matcher(prose())
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\p{L}\\d _-]", "")
                        .replace(' ', '-'))
                .toList();
    }

    /** What a link's path, without its anchor, leads to from here. */
    ManualPage follow(String path) {
        return path.isEmpty()
                ? this
                : new ManualPage(Path.of(name).resolveSibling(path).normalize().toString());
    }

    Path file() {
        return Sandbox.PROJECT.resolve(name);
    }

    @Override
    public String toString() {
        return name;
    }

    private List<String> commands(String language, String block) {
        if (language.equals("sh")) {
            return Stream.of(block.split("(?<!\\\\)\n", -1))
                    .map(String::strip)
                    .filter(command -> !command.isEmpty() && !command.startsWith("#"))
                    .toList();
        }
        assertThat(block)
                .as("a block of %s that is not marked sh", name)
                .doesNotContainPattern("(?m)(^|^\\$ |\\| )(\\./)?stoker [a-z-]");
        return UNIT_COMMAND.matcher(block).results().map(line -> line.group(1)).toList();
    }

    private String prose() {
        return FENCE.matcher(text()).replaceAll("");
    }

    private String text() {
        return Sandbox.read(file());
    }
}
