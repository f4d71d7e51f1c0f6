package dev.hone.cli;

import static dev.hone.cli.Format7.digests;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.io.Resources;
import dev.hone.model.CpuCode;
import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tunes once, and then uses what was exported. */
class ExportTest {
    private static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

    /** Where ./hone-test puts Python, NumPy, PyTorch and mypy. */
    private static final Path PYTHON = ROOT.resolve(".hone/python/bin");

    private static final Map<String, String> NO_TOOLCHAIN = Map.of("PATH", "");

    @TempDir
    static Path directory;

    @TempDir
    Path work;

    private static Invocation tuning;
    private static JsonNode manifest;
    private static Path sources;
    private static Path out;
    private static Path database;
    private static Path folder;

    /** The same library, as {@code hone export --name other} wrote it while the sources were away. */
    private static Path other;

    @BeforeAll
    static void tune() throws IOException {
        sources = Files.createDirectory(directory.resolve("sources"));
        for (String name : List.of("kernels.tensor", "tally.py", "hone.toml")) {
            copy(name, sources);
        }
        out = directory.resolve("r\u00e9sultats du jour");
        database = out.resolve("results.db");
        // One trial leaves the default, which for the larger shape packs into scratch memory and uses both threads.
        tuning = autotune("--out", out);
        manifest = new ObjectMapper().readTree(out.resolve("manifest.json").toFile());
        folder = out.resolve(manifest.at("/winners/0/device").asText());

        Path away = Files.move(sources, directory.resolve("away"));
        Invocation renaming = Invocation.hone(
                        "export", "--db", database, "--out", directory.resolve("other"), "--name", "other")
                .exits(0);
        Files.move(away, sources);
        assertThat(renaming.err()).containsOnlyOnce("since " + sources + " is gone");
        other = directory.resolve("other").resolve(folder.getFileName());
    }

    private static Invocation autotune(Object... more) {
        Stream<Object> usual =
                Stream.of("autotune", sources, "--trials", 1, "--threads", 2, "--profile", "quick", "--no-roofline");
        return Invocation.hone(Stream.concat(usual, Stream.of(more)).toArray()).exits(0);
    }

    private static Path copy(String resource, Path into) throws IOException {
        return Files.write(
                into.resolve(resource),
                Resources.toByteArray(Resources.getResource(ExportTest.class, "export/" + resource)));
    }

    @Test
    void aCProgramCallsEitherLibraryAsPkgConfigSays() throws Exception {
        copy("caller.c", work);
        // The folder's own name has spaces, which a shell's $(...) would split.
        Path link = Files.createSymbolicLink(work.resolve("library"), folder);
        String script = """
                cd "$1" && export PKG_CONFIG_PATH=$2 &&
                gcc -std=c99 -O1 -Wall -Wextra -Werror -pedantic -fopenmp -c caller.c $(pkg-config --cflags kernels) &&
                gcc -fopenmp caller.o $(pkg-config --libs kernels) -o shared &&
                gcc -static caller.o $(pkg-config --static --libs kernels) -o static
                """;
        Invocation.program("sh", "-c", script, "sh", work, link).exits(0);
        assertThat(folder.resolve("mlir/gemm-67x101x83.mlir")).content().contains(CpuCode.PARALLEL_FOR);
        assertThat(Invocation.program(work.resolve("shared")).exits(0).out()).isEqualTo("done\n");
        assertThat(Invocation.program("env", "OMP_THREAD_LIMIT=1", work.resolve("shared"))
                        .exits(0)
                        .out())
                .isEqualTo("done\n");
        Files.delete(link);
        assertThat(Invocation.program(work.resolve("static")).exits(0).out()).isEqualTo("done\n");
    }

    @Test
    void aThreadedKernelSurvivesForksAndKeepsToItsHostsLimits() throws Exception {
        copy("guest.c", work);
        String script = """
                cd "$1" && unset "${!OMP_@}" && gcc -fopenmp -I"$2" -c guest.c &&
                gcc -fopenmp guest.o -L"$2" -lkernels -Wl,-rpath,"$2" -o shared &&
                gcc guest.o "$2/libkernels.a" -lgomp -lm -o static &&
                gcc -shared -Wl,-u,hone_gemm "$2/libkernels.a" -lgomp -lm -o plugin.so &&
                gcc -fopenmp -I"$2" -DLOADED guest.c -o loader &&
                ./shared && OMP_NUM_THREADS=1 ./shared && ./static && ./loader ./plugin.so
                """;
        assertThat(Invocation.program("bash", "-c", script, "bash", work, folder)
                        .exits(0)
                        .out())
                .isEqualTo("done\n".repeat(4));
    }

    /** conda-forge's PyTorch may bring LLVM's OpenMP, which survives a fork by itself. The preload puts GNU's in its place. */
    @Test
    void pyTorchTracesAndCompilesItsOperators() throws Exception {
        String gomp =
                Invocation.program("gcc", "-print-file-name=libgomp.so.1").out().strip();
        assertThat(Invocation.program(
                                "env",
                                "LD_PRELOAD=" + gomp,
                                "PYTHONPATH=" + folder + ":" + other,
                                "TORCHINDUCTOR_CACHE_DIR=" + work,
                                PYTHON.resolve("python"),
                                "-B",
                                copy("torch_caller.py", work))
                        .exits(0)
                        .out())
                .endsWith("done\n");
    }

    @Test
    void cmakeLinksTwoNamesIntoOneCppProgram() throws Exception {
        copy("both.cpp", work);
        copy("CMakeLists.txt", work);
        Path build = work.resolve("build");
        Invocation.program("cmake", "-S", work, "-B", build, "-DCMAKE_PREFIX_PATH=" + folder + ";" + other)
                .exits(0);
        Invocation.program("cmake", "--build", build).exits(0);
        for (String program : List.of("shared", "static")) {
            assertThat(Invocation.program(build.resolve(program)).exits(0).out())
                    .isEqualTo("0 39 11 2\n");
        }
        assertThat(Invocation.program("ldd", build.resolve("shared")).out()).contains("libkernels.so", "libother.so");
        assertThat(Invocation.program("ldd", build.resolve("static")).out())
                .doesNotContain("libkernels.so", "libother.so");
    }

    @Test
    void pythonCallsTheLibraryAndItsTypesHold() throws Exception {
        assertThat(PYTHON)
                .as("run ./hone-test once, which installs Python here")
                .exists();
        Path caller = copy("caller.py", work);
        String path = folder + ":" + other;
        assertThat(Invocation.program(
                                "env", "PYTHONPATH=" + path, PYTHON.resolve("python"), "-B", "-W", "error", caller)
                        .exits(0)
                        .out())
                .isEqualTo("done\n");
        // The project's settings are mypy's strict ones, and its cache has NumPy already.
        Invocation.program("env", "--chdir=" + ROOT, "MYPYPATH=" + path, PYTHON.resolve("mypy"), "--strict", caller)
                .exits(0);
    }

    @Test
    void exportGivesTheSameBytesWithNoToolchain() throws IOException {
        byte[] before = Files.readAllBytes(database);
        Invocation export = Invocation.hone(NO_TOOLCHAIN, "export", "--db", database, "--out", work)
                .exits(0);
        assertThat(export.err()).isEmpty();
        assertThat(export.out())
                .contains(work.resolve(out.relativize(folder))
                        .resolve("libkernels.so")
                        .toString());
        assertThat(digests(work)).isEqualTo(digests(out));
        assertThat(folder.toFile().list())
                .containsExactlyInAnyOrder(
                        "libkernels.so",
                        "libkernels.a",
                        "kernels.h",
                        "kernels.py",
                        "kernels.pc",
                        "kernelsConfig.cmake",
                        "mlir");
        assertThat(database).hasBinaryContent(before);
    }

    @Test
    void tuningUnderANameGivesWhatRenamingDoes() throws IOException {
        Files.copy(database, work.resolve("results.db"));
        Invocation.hone("export", "--db", database, "--out", work).exits(0);
        Invocation named = autotune("--out", work, "--name", "other");
        assertThat(named.out()).contains("Measured 0 new candidates", "libother.so");
        assertThat(named.err()).contains("libkernels.so is from an export under another name");
        assertThat(digests(work.resolve(folder.getFileName()))).containsAllEntriesOf(digests(other));
        assertThat(work.resolve("manifest.json"))
                .hasSameBinaryContentAs(other.resolveSibling("manifest.json"))
                .content()
                .contains("other_gemm", "libother.a")
                .doesNotContain("hone_gemm", "libkernels");
    }

    @Test
    void exportNamesEachWinnerWhoseSourceOrEntryHasChanged() throws IOException {
        Path tensors = sources.resolve("kernels.tensor");
        Path entries = sources.resolve("hone.toml");
        Files.writeString(
                tensors,
                Files.readString(tensors).replace("result0 > 0", "result0 > 1").replace("1, T) +", "1, T) -"));
        Files.writeString(entries, Files.readString(entries).replace("fill = 100", "fill = 0"));
        try {
            Invocation export = Invocation.hone("export", "--db", database, "--out", work, "--json")
                    .exits(0);
            assertThat(export.json().get("stale").findValuesAsText("kernel"))
                    .containsExactly("pick", "sum", "window", "window");
            assertThat(export.err().lines())
                    .satisfiesExactly(
                            line -> assertThat(line)
                                    .contains("warning: pick N=3", "its source in " + sources + " has changed"),
                            line -> assertThat(line).contains("warning: sum rows=2", "its entry in hone.toml"),
                            line -> assertThat(line).contains("warning: window T=5,LIVE=3"),
                            line -> assertThat(line).contains("warning: window T=1-12,LIVE=1-4", "its source"));
            assertThat(digests(work)).isEqualTo(digests(out));
        } finally {
            copy("kernels.tensor", sources);
            copy("hone.toml", sources);
        }
    }

    @Test
    void aDamagedDatabaseWritesNothingOutsideTheExport() throws IOException {
        Path damaged = withFiles(files -> files.put("../../stray", new byte[1]));
        assertThat(Invocation.hone("export", "--db", damaged, "--out", work.resolve("out"))
                        .exits(3)
                        .err())
                .contains("damaged");
        assertThat(work.resolve("stray")).doesNotExist();
    }

    @Test
    void badNamesAndDatabasesAreRefused() {
        for (String name : List.of("", "my-kernels", "../up", "9lives", "math", "numpy", "class", "x".repeat(65))) {
            assertThat(Invocation.hone("export", "--db", database, "--out", work, "--name", name)
                            .exits(2)
                            .err())
                    .contains("cannot name a library");
        }
        Invocation.hone("autotune", sources, "--out", work, "--name", "a b").exits(2);
        Invocation.hone("export", "--db", work.resolve("none.db"), "--out", work)
                .exits(3);
        assertThat(work).isEmptyDirectory();
        ResultsDatabase.open(work.resolve("empty.db")).close();
        assertThat(Invocation.hone("export", "--db", work.resolve("empty.db"), "--out", work)
                        .exits(1)
                        .err())
                .contains("has no winner");
    }

    /** A copy of the database, with a change to its export's files. */
    private Path withFiles(Consumer<Map<String, byte[]>> change) throws IOException {
        Path copy = Files.copy(database, work.resolve("copy.db"));
        try (ResultsDatabase results = ResultsDatabase.open(copy)) {
            Export export = results.exports().getFirst();
            SequencedMap<String, byte[]> files = new LinkedHashMap<>(export.files());
            change.accept(files);
            results.saveExport(new Export(export.device(), export.toolchain(), export.key(), export.manifest(), files));
        }
        return copy;
    }

    @Test
    void theHeaderKeepsSourceOrderAndDropsTunedAndComputedValues() {
        assertThat(folder.resolve("kernels.h"))
                .content()
                .contains(
                        "int hone_gemm(int64_t M, int64_t N, int64_t K, const float *a, const float *b, float *result);",
                        "int hone_pick(float float_, int64_t N, const uint16_t *result0, int8_t at, double *result0_, uint8_t *result1);",
                        "int hone_store(int64_t at, const float *row, float *cache, float *result);",
                        " * cache is updated in place.",
                        " *   T = 1 to 12, LIVE = 1 to 4, x: f32[T + 1, 2], cache: f32[4], result: out f32[T, 2]\n",
                        "int hone_lambda(int64_t class_, const uint16_t *out, uint16_t from, uint16_t new_, uint8_t is,",
                        " *   M = 67, N = 101, K = 83, a: f32[67, 83], b: f32[83, 101], result: out f32[67, 101]\n");
    }

    @Test
    void theManifestDescribesEachWinner() {
        assertThat(manifest.get("format").asInt()).isOne();
        assertThat(manifest.get("winners"))
                .extracting(winner -> winner.get("kernel").asText() + winner.get("shape"))
                .containsExactly(
                        "gemm{\"M\":2,\"N\":1,\"K\":2}",
                        "gemm{\"M\":67,\"N\":101,\"K\":83}",
                        "lambda{\"class\":1}",
                        "lambda{\"class\":2}",
                        "pick{\"N\":3}",
                        "store{}",
                        "sum{\"rows\":2}",
                        "window{\"T\":5,\"LIVE\":3}",
                        "window{\"T\":{\"min\":1,\"max\":12,\"multiple_of\":1},\"LIVE\":{\"min\":1,\"max\":4,\"multiple_of\":1}}");
        assertThat(manifest.at("/winners/8/variants/0/times/0/median_ns").doubleValue())
                .isPositive();
        assertThat(manifest.at("/winners/4/config/UNUSED").intValue()).isOne();
        assertThat(manifest.at("/winners/5/in_place")).hasToString("{\"cache\":1}");
        assertThat(manifest.get("winners")).allSatisfy(winner -> {
            assertThat(winner.get("median_ns").doubleValue())
                    .isPositive()
                    .isLessThanOrEqualTo(winner.get("p99_ns").doubleValue());
            assertThat(out.resolve(winner.get("mlir").asText())).content().contains("llvm.func @kernel(");
            assertThat(winner.get("library_checked").booleanValue()).isTrue();
            assertThat(List.of("static_library", "header", "python"))
                    .allSatisfy(field ->
                            assertThat(out.resolve(winner.get(field).asText())).isRegularFile());
            assertThat(out.resolve(winner.get("library").asText()))
                    .hasDigest("SHA-256", winner.get("library_sha256").asText());
        });
    }

    @Test
    void theTableGoesToStandardOutputAndProgressToStandardError() {
        assertThat(tuning.out())
                .containsPattern("^kernel +shape +median +\\+/- +p99 +rate +tried +rejected +ties +configuration\n")
                .containsPattern(
                        "gemm +M=67,N=101,K=83 +[\\d.]+ .s +[\\d.]+% +[\\d.]+ .s +[\\d.]+ GFLOP/s +1 +0 +0 +default\n")
                .containsPattern("pick +N=3 .* GB/s +1 +0 +0 +UNUSED=1\n")
                .contains(folder.resolve("libkernels.so").toString());
        assertThat(tuning.err().lines()).doesNotHaveDuplicates().anyMatch(line -> line.contains("100%"));
    }
}
