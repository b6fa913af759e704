package dev.stoker;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Set;
import java.util.stream.Collectors;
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
        "agent, model os plan process device board source mps warm",
        "call, ''",
        "api, model os call service",
        "web, model json os input service cli",
        "cli, model json os plan process agent pool service web"
    })
    void aPackageUsesOnlyThoseBelowIt(String name, String below) {
        Set<String> used = CLASSES.stream()
                .filter(type -> box(type.getPackageName()).equals(name))
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .map(dependency -> box(dependency.getTargetClass().getPackageName()))
                .filter(box -> !box.isEmpty())
                .collect(Collectors.toSet());

        assertThat(used).isSubsetOf((name + " " + below).split(" "));
    }

    @Test
    void theServiceUsesNoFace() {
        noClasses()
                .that()
                .resideInAPackage("dev.stoker.service..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.stoker.api", "dev.stoker.cli..", "dev.stoker.web..")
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

    private static String box(String packageName) {
        return packageName.startsWith("dev.stoker.") ? packageName.split("\\.")[2] : "";
    }
}
