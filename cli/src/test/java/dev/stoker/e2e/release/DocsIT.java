package dev.stoker.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import dev.stoker.e2e.support.Namespace;
import dev.stoker.e2e.support.Newcomer;
import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.Sandbox;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The examples and links of the README and docs/, taken from the pages themselves. */
class DocsIT {
    private static final int PAGES_AT_ONCE = 3;
    private static final Pattern CALLS_STOKER = Pattern.compile("(^|[\\s(/])stoker [a-z-]");
    private static final Pattern NEEDS_A_POOL_OR_IMAGE = Pattern.compile("stoker pool |\\s--(pool|image)[ =]");

    /** They build Stoker or a Java program, set up systemd, or call the web API, which has a suite of its own. */
    private static final Pattern NOT_RUN =
            Pattern.compile("(git clone|pip install|cd|mvn|java|loginctl|systemctl|api(\\(\\))?) .*", Pattern.DOTALL);

    private static final Pattern PROJECT_SCRIPT = Pattern.compile(
            "(?:\\w+=\\S* )*(\\./(?:check|install|package)|(?:\\.ci|bench|scripts|testing)/\\S+)(?:\\s.*)?",
            Pattern.DOTALL);

    static List<ManualPage> pages() throws IOException {
        return ManualPage.all();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyRelativeLinkResolves(ManualPage page) {
        for (String link : page.relativeLinks()) {
            String[] parts = link.split("#", 2);
            ManualPage target = page.follow(parts[0]);
            assertThat(target.file()).as("%s links to %s", page, link).exists();
            if (parts.length > 1) {
                assertThat(target.anchors()).as("%s links to %s", page, link).contains(parts[1]);
            }
        }
    }

    @Test
    void theReadmeLinksToEveryPage() throws IOException {
        List<ManualPage> pages = pages();
        ManualPage readme = pages.getFirst();

        assertThat(readme.relativeLinks().stream().map(readme::follow)).containsAll(pages.subList(1, pages.size()));
    }

    @Test
    void everyExampleWorks() throws IOException {
        List<ManualPage> pages =
                pages().stream().filter(page -> !page.examples().isEmpty()).toList();
        assertThat(pages).extracting(ManualPage::name).contains("README.md", "docs/running.md");

        try (Namespace network = new Namespace();
                Postgres server = new Postgres();
                ExecutorService readers = Executors.newFixedThreadPool(PAGES_AT_ONCE)) {
            List<CompletableFuture<Void>> readings = pages.stream()
                    .map(page -> CompletableFuture.runAsync(() -> follow(page, network, server), readers))
                    .toList();
            assertAll(readings.stream().map(reading -> reading::join));
        }
    }

    private static void follow(ManualPage page, Namespace network, Postgres server) {
        try (Newcomer user = new Newcomer(network, server)) {
            for (List<String> example : page.examples()) {
                example.forEach(command -> blame(page + ": " + command, () -> type(user, command)));
                blame(page + ": the work of " + example, user::endExample);
            }
        }
    }

    private static void type(Newcomer user, String command) {
        Matcher script = PROJECT_SCRIPT.matcher(command);
        if (script.matches() || NOT_RUN.matcher(command).matches()) {
            assertThat(command.replaceFirst("\\s#.*", "")).doesNotContainPattern(CALLS_STOKER);
            if (script.matches()) {
                assertThat(Sandbox.PROJECT.resolve(script.group(1))).isExecutable();
            }
        } else if (command.startsWith("--")) {
            // A flag by itself, which every kind of pool takes.
            user.checkFlags("stoker run --pool slurm commands.txt " + command);
        } else if (NEEDS_A_POOL_OR_IMAGE.matcher(command).find()) {
            user.checkFlags(command);
        } else {
            user.run(command);
        }
    }

    private static void blame(String example, Runnable step) {
        try {
            step.run();
        } catch (AssertionError | ConditionTimeoutException e) {
            throw new AssertionError(example + "\n" + e.getMessage(), e);
        }
    }
}
