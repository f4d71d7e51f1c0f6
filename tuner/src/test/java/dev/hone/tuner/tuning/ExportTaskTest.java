package dev.hone.tuner.tuning;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.hone.codegen.export.Status;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Job;
import dev.hone.model.Library;
import dev.hone.node.toolchain.Cpus;
import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.export.ReExport;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Target;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** What the export holds as sources, devices and winners change. */
class ExportTaskTest extends RunFixture {
    @Test
    void theExportHoldsEveryCurrentWinnerAndNoStaleOne() throws IOException {
        String both = "[kernels.scale]\nshapes = [{ N = 1000 }]\n[kernels.other]\nshapes = [{ N = 8 }]";
        write(SCALE.formatted(3) + SCALE.formatted(4).replace("scale", "other"), both);
        // A second run begins and ends while the first is linking.
        sabotage = job -> {
            if (job instanceof Job.Link) {
                sabotage = UnaryOperator.identity();
                tune(1, "other");
            }
            return job;
        };
        tune(1, "scale");
        assertThat(library().resolveSibling("kernels.h")).content().contains("hone_scale(", "hone_other(");

        write(SCALE.formatted(3) + SCALE.formatted(5).replace("scale", "other"), both);
        assertThat(tune(1, "scale").warnings()).singleElement().asString().contains("other N=8 is not exported");
        assertThat(library().resolveSibling("kernels.h")).content().doesNotContain("hone_other");
        assertThat(library().resolveSibling("mlir/other-8.mlir")).doesNotExist();
    }

    @Test
    void theExportStatesTheRangesThatWereChecked() throws IOException {
        write(
                "func pick(N: constexpr, x: f32[N], at: i32) -> f32 { return x[at] }",
                "[kernels.pick]\nshapes = [{ N = [8, 100] }]\nbuffers.x.range = [-0.5, 30]");
        tune(1);
        for (String file : List.of("kernels.h", "kernels.py")) {
            assertThat(library().resolveSibling(file))
                    .content()
                    .contains(
                            "x is checked only from -0.5 to 30.",
                            "at is checked only from 0 to 7 at N=8.",
                            "at is checked only from 0 to 99 at N=100.");
        }
        assertThat(directory.resolve("out/manifest.json"))
                .content()
                .containsIgnoringWhitespaces("\"ranges\": { \"x\": [-0.5, 30], \"at\": [0, 100] }");
    }

    @Test
    void aNameStandsForTheLastFileThatHasIt() throws IOException {
        String first = SCALE.formatted(3);
        String other = first.replace("scale", "other");
        tuneFile("v1.tensor", first, "N=4");
        tuneFile("v2.tensor", SCALE.formatted(5).replace("f32", "f64"), "N=8");
        assertThat(tuneFile("other.tensor", other, "N=2").warnings())
                .singleElement()
                .asString()
                .contains("scale N=4 is not exported");
        assertThat(exported()).containsExactly("other-2.mlir", "scale-8.mlir");

        tuneFile("v1.tensor", first, "N=4");
        assertThat(measured()).isEmpty();
        tuneFile("other.tensor", other, "N=2");
        assertThat(exported()).containsExactly("other-2.mlir", "scale-4.mlir");

        assertThat(tuneFile("clash.tensor", first.replace("scale", "other_shapes"), "N=2")
                        .warnings())
                .anyMatch(warning -> warning.contains("hone_other_shapes lists another kernel's shapes"));
        assertThat(exported()).containsExactly("other-2.mlir", "scale-4.mlir");
    }

    @Test
    void anotherDevicesLibraryStaysOnlyWhileItIsCurrent() throws IOException {
        CpuDevice own = (CpuDevice) target.device();
        Device other = own.named("cpu-other").describedAs("another", own.extensions());
        target = new Target(other, "another toolchain", target.memoryBytes(), 1, Workshop.TIME);
        tune(1);
        Path others = library();
        target = Workshop.TARGET;
        assertThat(tune(1).warnings()).isEmpty();
        assertThat(others).exists();
        assertThat(exported()).hasSize(2);

        Files.writeString(directory.resolve("kernels.tensor"), SCALE.formatted(5));
        assertThat(tune(1).warnings()).singleElement().asString().contains("cpu-other is removed");
        assertThat(others.getParent()).doesNotExist();
        assertThat(exported()).hasSize(1);
    }

    @Test
    void withNoCurrentWinnerTheLibraryGoesAndItComesBackWithTheSource() throws IOException {
        tune(1);
        Path notes = Files.writeString(library().resolveSibling("notes.txt"), "the user's");
        Files.writeString(
                directory.resolve("kernels.tensor"),
                "func scale(N: constexpr, x: i32[N]) -> i32[N] { return x / (x - x) }");

        assertThat(tune(1).warnings()).last().asString().contains("is removed, since none of its winners is current");
        assertThat(library()).doesNotExist();
        assertThat(notes).exists();
        assertThat(exported()).isEmpty();

        writeProject();
        tune(1);
        assertThat(measured()).isEmpty();
        assertThat(library()).exists();
    }

    @Test
    void anEmptiedDatabaseDropsNoKernelFromTheExport() throws IOException {
        write(
                SCALE.formatted(3) + SCALE.formatted(4).replace("scale", "other"),
                "[kernels.scale]\nshapes = [{ N = 1000 }]\n[kernels.other]\nshapes = [{ N = 8 }]");
        tune(1);
        byte[] whole = Files.readAllBytes(library());
        Files.write(directory.resolve("results.db"), new byte[0]);
        Summary summary = tune(1, "scale");
        assertThat(summary.errors()).singleElement().asString().contains("other N=8 on");
        assertThat(summary.libraries()).isEmpty();
        assertThat(library()).hasBinaryContent(whole);
        assertThat(exported()).hasSize(2);

        assertThat(tune(1, "other").libraries()).containsExactly(library());
        assertThat(exported()).hasSize(2);
    }

    /** The names of the MLIR files that the manifest lists. */
    private List<String> exported() throws IOException {
        return manifest().findValuesAsText("mlir").stream()
                .map(path -> path.substring(path.lastIndexOf('/') + 1))
                .toList();
    }

    @Test
    void aLibraryThatFailsItsCheckDoesNotReplaceTheLast() throws IOException {
        tune(1);
        byte[] before = Files.readAllBytes(library());
        Code stale = ((Job.Link) jobs.getLast())
                .library()
                .variants()
                .getFirst()
                .candidate()
                .code();
        Files.writeString(directory.resolve("kernels.tensor"), SCALE.formatted(5));
        sabotage = job -> {
            if (!(job instanceof Job.Link(Library library, Duration timeout))) {
                return job;
            }
            Library.Variant right = library.variants().getFirst();
            Library.Variant wrong = new Library.Variant(
                    right.symbol(),
                    new Candidate(right.candidate().key(), stale),
                    right.function(),
                    right.signature(),
                    right.arguments(),
                    right.checks());
            return new Job.Link(new Library(library.name(), library.dispatcher(), List.of(wrong)), timeout);
        };
        Summary summary = tune(1);
        assertThat(summary.isSuccess()).isFalse();
        assertThat(summary.errors().getFirst()).hasMessageContaining("gave a wrong result inside the library");
        assertThat(library()).hasBinaryContent(before);
        assertThat(summary.warnings()).singleElement().asString().contains("still holds the library of an earlier run");
    }

    @Test
    void aTornExportIsWrittenAgain() throws IOException {
        tune(1);
        byte[] whole = Files.readAllBytes(library());
        Files.write(library(), Arrays.copyOf(whole, 100));
        Files.writeString(directory.resolve("out/manifest.json"), "{\"format\": 1, \"win");
        tune(1);
        assertThat(library()).hasBinaryContent(whole);
        assertThat(manifest().get("winners")).hasSize(1);
    }

    @Test
    void aLibraryForACpuThatIsNotHereIsMarkedUncheckedAndRefusesThisOne() throws Throwable {
        assumeThat(System.getProperty("os.arch")).isEqualTo("amd64");
        // No CPU since 2015 has this one's XOP. The machine compiles for itself, whatever the target says.
        CpuDevice absent = Cpus.forTarget(Workshop.TOOLCHAIN, "cpu:bdver2");
        assumeThat(absent.extensions()).doesNotContain("xop");
        target = new Target(absent, target.toolchain(), target.memoryBytes(), 1, Workshop.TIME);
        tune(1);
        Summary summary;
        try (ResultsDatabase database = ResultsDatabase.open(directory.resolve("results.db"))) {
            database.deleteExport(absent.name());
            summary = Relink.publish(Workshop.TOOLCHAIN, database, absent, directory.resolve("out"));
        }
        assertThat(summary.libraries()).containsExactly(library());
        assertThat(summary.warnings()).singleElement().asString().contains("libkernels.so has not been run");
        assertThat(manifest().at("/winners/0/library_checked").isBoolean()).isTrue();
        assertThat(manifest().at("/winners/0/library_checked").booleanValue()).isFalse();
        assertThat(manifest().at("/winners/0/extensions").toString())
                .contains("xop", "\"avx\"")
                .doesNotContain("avx2");

        try (Arena arena = Arena.ofConfined()) {
            MethodHandle scale = Linker.nativeLinker()
                    .downcallHandle(
                            SymbolLookup.libraryLookup(library(), arena).findOrThrow("hone_scale"),
                            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS));
            MemorySegment result = arena.allocate(JAVA_FLOAT, 1000).fill((byte) 1);
            for (int call = 0; call < 2; call++) {
                assertThat((int) scale.invoke(1000L, arena.allocate(JAVA_FLOAT, 1000), result))
                        .isEqualTo(Status.ERROR_DEVICE_NOT_SUPPORTED.code());
            }
            assertThat(result.toArray(JAVA_BYTE)).containsOnly(1);
        }

        assertThat(tune(1).warnings()).isEmpty();
        assertThat(jobs).singleElement().isInstanceOf(Job.Link.class);
        assertThat(manifest().at("/winners/0/library_checked").booleanValue()).isTrue();
    }

    @Test
    void winnersThatTheStoredLibraryLacksAreLinkedUnlessAShapeWouldBeLost() throws IOException {
        String other = SCALE.formatted(4).replace("scale", "other");
        String both = "[kernels.scale]\nshapes = [{ N = 1000 }]\n[kernels.other]\nshapes = [{ N = 8 }]";
        write(SCALE.formatted(3) + other, both);
        tune(1, "scale");
        try (ResultsDatabase database = ResultsDatabase.open(directory.resolve("results.db"))) {
            Export earlier = database.exports().getFirst();
            tune(1, "other");
            byte[] whole = Files.readAllBytes(library());
            database.saveExport(earlier);

            write(SCALE.formatted(5) + other, both);
            ReExport stale = new ReExport(database, () -> Workshop.TOOLCHAIN);
            assertThat(stale.behind()).isEmpty();
            assertThat(stale.write(directory.resolve("out"), Optional.empty(), false, Optional.empty())
                            .warnings())
                    .satisfiesExactly(
                            warning -> assertThat(warning).contains("other N=8", "is not in the library"),
                            warning -> assertThat(warning).contains("scale N=1000", "has changed since"));

            write(SCALE.formatted(3) + other, both);
            assertThat(new ReExport(database, () -> Workshop.TOOLCHAIN).behind())
                    .containsExactly(target.device());
            assertThat(Relink.store(Workshop.TOOLCHAIN, database, target.device())
                            .errors())
                    .isEmpty();
            assertThat(new ReExport(database, () -> Workshop.TOOLCHAIN)
                            .write(directory.resolve("out"), Optional.empty(), false, Optional.empty())
                            .warnings())
                    .isEmpty();
            assertThat(library()).hasBinaryContent(whole);
        }
    }

    private JsonNode manifest() throws IOException {
        return new ObjectMapper()
                .readTree(directory.resolve("out/manifest.json").toFile());
    }

    private Summary tuneFile(String name, String source, String shape) throws IOException {
        Path file = Files.createDirectories(directory.resolve("files")).resolve(name);
        return tune(Files.writeString(file, source), 1, List.of(), List.of(Shape.parse(shape)));
    }
}
