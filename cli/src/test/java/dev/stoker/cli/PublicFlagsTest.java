package dev.stoker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.CommandSpec;

/** Scripts rely on every verb, alias and flag that has been published. */
class PublicFlagsTest {
    private static final Path LIST = Path.of("src/test/resources/public-flags.txt");

    /**
     * This adds new ones to the list, and takes none off it:
     *
     * <pre>STOKER_RECORD_FLAGS=1 mvn test -Dtest=PublicFlagsTest -Dsurefire.failIfNoSpecifiedTests=false</pre>
     */
    @Test
    void nothingOnTheListHasDisappeared() throws IOException {
        Set<String> present = new TreeSet<>();
        collect("stoker", Main.commandLine().getCommandSpec(), present);
        Set<String> published = new TreeSet<>(Files.readAllLines(LIST));
        if (System.getenv("STOKER_RECORD_FLAGS") != null) {
            published.addAll(present);
            Files.write(LIST, published);
        }

        assertThat(published).contains("stoker run --gpus VALUE");
        assertThat(published.stream().filter(line -> !present.contains(line)))
                .as("verbs and flags of %s that are gone, or differ in whether they take a value", LIST)
                .isEmpty();
    }

    private static void collect(String path, CommandSpec command, Set<String> lines) {
        lines.add(path);
        command.options().stream()
                .filter(option -> !option.hidden() && !option.inherited())
                .forEach(option -> Stream.of(option.names())
                        .forEach(name ->
                                lines.add(path + " " + name + (option.arity().max() > 0 ? " VALUE" : ""))));
        command.subcommands().forEach((name, verb) -> {
            if (!verb.getCommandSpec().usageMessage().hidden()) {
                collect(path + " " + name, verb.getCommandSpec(), lines);
            }
        });
    }
}
