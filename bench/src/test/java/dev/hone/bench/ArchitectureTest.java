package dev.hone.bench;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each package may depend on. It stands in this module, which has all the others on its class path. */
class ArchitectureTest {
    private static final List<String> MODULES = List.of(
            "model", "frontend", "codegen", "workers/runner", "workers/node", "results-db", "tuner", "cli", "bench");

    /** The full name of each file of main source. */
    private static final List<String> SOURCES = new ArrayList<>();

    private static JavaClasses classes;

    @BeforeAll
    static void load() throws IOException {
        for (String module : MODULES) {
            Path root = Path.of("..", module, "src/main/java");
            try (Stream<Path> files = Files.walk(root)) {
                files.filter(Files::isRegularFile)
                        .map(file -> root.relativize(file)
                                .toString()
                                .replace(".java", "")
                                .replace('/', '.'))
                        .forEach(SOURCES::add);
            }
        }
        Set<String> main = Set.copyOf(SOURCES);
        classes = new ClassFileImporter()
                .importPackages("dev.hone")
                .that(DescribedPredicate.describe(
                        "are main source", type -> main.contains(type.getName().replaceFirst("\\$.*", ""))));
        assertThat(SOURCES).filteredOn(name -> !name.endsWith("package-info")).allMatch(classes::contain);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.hone.(**)").should().beFreeOfCycles().check(classes);
    }

    /** A package's subpackages are included on both sides. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            codegen.reference   | codegen.ir codegen.fusion codegen.schedule codegen.simt codegen.export
            codegen.controlflow | codegen.ir codegen.fusion codegen.schedule codegen.simt codegen.reference
            codegen.ir          | codegen.fusion codegen.schedule codegen.simt codegen.mlir codegen.numerics
            codegen.fusion      | codegen.schedule codegen.simt codegen.mlir codegen.numerics
            codegen.schedule.cpu | codegen.schedule.gpu codegen.simt
            codegen.schedule.gpu | codegen.schedule.cpu codegen.mlir
            codegen.simt        | codegen.ir codegen.fusion codegen.schedule.gpu codegen.reference
            codegen.simt.cpu    | codegen.simt.gpu
            codegen.simt.gpu    | codegen.simt.cpu
            codegen.simt.check  | codegen.simt.cpu codegen.simt.gpu codegen.mlir
            codegen.mlir        | codegen.numerics codegen.controlflow frontend
            codegen.export      | codegen.ir codegen.schedule codegen.simt frontend
            codegen             | frontend.ave frontend.tensor
            frontend.tensor     | frontend.ave frontend.simt
            """)
    void dependsOnNoneOf(String subject, String forbidden) {
        noClasses()
                .that()
                .resideInAPackage(pattern(subject))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(Stream.of(forbidden.split(" "))
                        .map(ArchitectureTest::pattern)
                        .toArray(String[]::new))
                .check(classes);
    }

    /** Their scripts compile them and the tests' generators against Hone's own jars, which have no testing library. */
    @Test
    void theBenchmarksNeedNoTestingLibrary() {
        noClasses()
                .that()
                .resideInAPackage(pattern("bench"))
                .should()
                .transitivelyDependOnClassesThat()
                .resideInAnyPackage("org.assertj..", "org.junit..", "net.jqwik..", pattern("testing"))
                .check(classes);
    }

    @Test
    void everyPackageSaysWhatItHolds() {
        assertThat(SOURCES.stream()
                        .map(name -> name.replaceFirst("[^.]+$", "package-info"))
                        .distinct())
                .isSubsetOf(SOURCES);
    }

    @Test
    void onlyCounterpartsInTheTwoLanguagesShareAName() {
        assertThat(SOURCES.stream()
                        .filter(name -> !name.endsWith("package-info"))
                        .collect(groupingBy(name -> name.replaceFirst(".*\\.", "")))
                        .values())
                .filteredOn(namesakes -> namesakes.size() > 1)
                .allSatisfy(namesakes -> assertThat(namesakes)
                        .extracting(name -> name.replaceFirst("dev.hone.(\\w+\\.\\w+).*", "$1"))
                        .containsExactlyInAnyOrder("frontend.ave", "frontend.tensor"));
    }

    private static String pattern(String name) {
        return "dev.hone." + name + "..";
    }
}
