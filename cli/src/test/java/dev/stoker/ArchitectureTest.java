package dev.stoker;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.stoker");

    @ParameterizedTest
    @CsvSource({
        "model, ''",
        "plan, model",
        "json, model",
        "os, model",
        "input, model json",
        "process, model os",
        "device, model json os",
        "board, model json os",
        "source, model json os process input",
        "pool, model json os process source input",
        "bench, model json os",
        "history, model json os",
        "mps, model os process",
        "warm, model os process",
        "code, model os",
        "metric, model json os process",
        "container, model os process",
        "pause, model json os process",
        "agent, model os plan process device board source code mps warm metric pause container",
        "call, ''",
        "api, model os call service",
        "view, model json os plan process agent service",
        "web, model json os input service view",
        "cli, model json os input plan process agent pool service view web"
    })
    void aPackageUsesOnlyThoseBelowIt(String name, String below) {
        assertThat(usedBy("dev.stoker.", name)).isSubsetOf((name + " " + below).split(" "));
    }

    @ParameterizedTest
    @CsvSource({
        "service, home, ''",
        "service, admission, home",
        "service, snapshot, home",
        "service, site, home",
        "service, machine, home admission",
        "service, daemon, home admission machine",
        "service, job, home admission snapshot site daemon",
        "service, results, job",
        "service, report, home machine job",
        "service, submit, home admission snapshot daemon job",
        "service, hold, home admission machine submit",
        "service, run, home admission site daemon job submit",
        "service, repeat, home admission snapshot site daemon job submit run",
        "service, pool, home admission site daemon submit run",
        "service, dropin, home admission snapshot site submit run pool",
        "service, embed, home admission daemon job submit hold",
        "source, directory, ''",
        "source, postgres, ''",
        "source, queue, ''",
        "source, sqlite, queue",
        "source, lab, queue postgres",
        "cli, base, ''",
        "cli, options, ''",
        "cli, top, ''",
        "cli, config, options",
        "cli, handover, base",
        "cli, job, base options",
        "cli, gpu, base options",
        "cli, bridge, base options job",
        "cli, admin, base options job",
        "cli, dashboard, base gpu top",
        "cli, dropin, base options job gpu"
    })
    void aSubpackageUsesOnlyTheSiblingsBelowIt(String parent, String name, String below) {
        assertThat(usedBy("dev.stoker." + parent + ".", name)).isSubsetOf((name + " " + below).split(" "));
    }

    @Test
    void packagesAreSmallAndSayWhatTheyAreFor() throws IOException {
        for (String module : List.of("core", "cli")) {
            try (Stream<Path> files =
                    Files.walk(Path.of(System.getProperty("stoker.project"), module, "src/main/java/dev"))) {
                files.filter(Files::isRegularFile)
                        .collect(Collectors.groupingBy(Path::getParent))
                        .forEach((folder, sources) -> {
                            assertThat(sources).contains(folder.resolve("package-info.java"));
                            assertThat(sources)
                                    .as("the files of %s", folder)
                                    .hasSizeLessThanOrEqualTo(folder.endsWith("model") ? 66 : 28);
                        });
            }
        }
    }

    @Test
    void theServiceUsesNoFace() {
        noClasses()
                .that()
                .resideInAPackage("dev.stoker.service..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.stoker.api", "dev.stoker.cli..", "dev.stoker.view..", "dev.stoker.web..")
                .check(CLASSES);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.stoker.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void planAndModelHaveNoInputOutputClockOrThreads() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.stoker.plan", "dev.stoker.model")
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java\\.(nio\\.(file|channels)|net|sql|time|util\\.concurrent)\\..*"
                        + "|java\\.io\\.File.*|java\\.lang\\.(System|Thread|Process.*)|java\\.util\\.\\w*Random")
                .check(CLASSES);
    }

    @Test
    void theAgentKnowsNoParticularSource() {
        noClasses()
                .that()
                .resideInAPackage("dev.stoker.agent")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.stoker.source.*..")
                .check(CLASSES);
    }

    /** The packages directly under {@code prefix} that the one called {@code name} uses. */
    private static Set<String> usedBy(String prefix, String name) {
        return CLASSES.stream()
                .filter(type -> child(prefix, type.getPackageName()).equals(name))
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .map(dependency -> child(prefix, dependency.getTargetClass().getPackageName()))
                .filter(child -> !child.isEmpty())
                .collect(Collectors.toSet());
    }

    private static String child(String prefix, String packageName) {
        return packageName.startsWith(prefix)
                ? packageName.substring(prefix.length()).split("\\.")[0]
                : "";
    }
}
