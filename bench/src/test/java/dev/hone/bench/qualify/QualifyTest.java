package dev.hone.bench.qualify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.cli.Main;
import dev.hone.tuner.bundle.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** An archive for this CPU, run as on a node whose PATH has no Java, LLVM or compiler. */
class QualifyTest {
    private static final Path ROOT = Path.of("..").toAbsolutePath().normalize();
    private static final Path PYTHON = ROOT.resolve(".hone/python/bin/python");

    @TempDir
    static Path directory;

    @TempDir
    Path out;

    @BeforeAll
    static void build() throws Exception {
        Path benchmark = Files.createDirectory(directory.resolve("benchmark"));
        Files.copy(ROOT.resolve("bench/gpu/suite.tensor"), benchmark.resolve("suite.tensor"));
        Files.copy(ROOT.resolve("bench/gpu/gemm_bf16.tensor"), benchmark.resolve("gemm_bf16.tensor"));
        Files.writeString(benchmark.resolve("hone.toml"), """
                [kernels.gemm_bf16]
                shapes = [{ M = 40, N = 32, K = 24 }]
                [kernels.softmax]
                shapes = [{ R = 8, C = 100 }]
                """);
        System.setProperty("hone.root", ROOT.toString());
        Path archive = directory.resolve("node.tar.gz");
        assertThat(new CommandLine(new BuildCommand())
                        .execute(
                                "--target=cpu",
                                "--trials=2",
                                "--programs=3",
                                "--ranged=1",
                                "--benchmark=" + benchmark,
                                "--archive=" + archive))
                .isZero();
        run(0, Map.of(), "tar", "-xzf", archive, "-C", directory);
    }

    private static String run(int status, Map<String, String> environment, Object... command) throws Exception {
        ProcessBuilder builder =
                new ProcessBuilder(Stream.of(command).map(Object::toString).toList()).redirectErrorStream(true);
        builder.environment().putAll(environment);
        Process process = builder.start();
        String output = process.inputReader().readAllAsString();
        assertThat(process.waitFor()).as(output).isEqualTo(status);
        return output;
    }

    private String qualify(int status, String... options) throws Exception {
        return run(
                status,
                Map.of("PATH", ""),
                Stream.concat(Stream.of(directory.resolve("node/qualify"), "--out", out), Stream.of(options))
                        .toArray());
    }

    private List<String> outcomes(Part part) throws IOException {
        return Json.MAPPER
                .readTree(out.resolve("verdicts.json").toFile())
                .get("verdicts")
                .valueStream()
                .filter(verdict -> verdict.get("part").asText().equals(part.name()))
                .map(verdict -> verdict.get("outcome").asText())
                .toList();
    }

    @Test
    void oneCommandPassesEveryPartAndItsResultsAreImported() throws Exception {
        assertThat(qualify(0, "--python", PYTHON.toString(), "--budget", "30m"))
                .containsPattern("recovery +a hang +passed +it ran past the deadline")
                .containsPattern("library +from C +passed")
                .containsPattern("benchmark +softmax R=8,C=100 +passed .*Hone's winner .* us.*eager .* us");
        // A range has a case of its own, beside one for each anchor.
        assertThat(outcomes(Part.EXAMPLES)).hasSize(11 + 2 * (1 + 2)).containsOnly("PASSED");
        assertThat(outcomes(Part.INTRINSICS)).hasSizeGreaterThan(20).containsOnly("PASSED");
        assertThat(outcomes(Part.RANDOM)).hasSize(9 + 6).containsOnly("PASSED");

        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        run(
                0,
                Map.of(),
                java,
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "import",
                out.resolve("results.jsonl"),
                "--out",
                out.resolve("export"));
        assertThat(out.resolve("export/manifest.json")).content().contains("hone_gemm_bf16", "hone_softmax");
    }

    @Test
    void aFailureIsSavedAndStopsNothingAndALaterRunTriesItAgain() throws Exception {
        Path broken = Files.writeString(out.resolve("python"), "#!/bin/sh\necho 'No module named torch'\nexit 1\n");
        assertThat(broken.toFile().setExecutable(true)).isTrue();
        qualify(1, "--part", "library,tuning", "--python", broken.toString());
        assertThat(outcomes(Part.LIBRARY)).containsExactly("PASSED", "FAILED", "FAILED", "FAILED", "FAILED");
        assertThat(outcomes(Part.TUNING)).containsExactly("PASSED", "PASSED");
        assertThat(out.resolve("failures.txt")).content().contains("library: from PyTorch", "No module named torch");

        assertThat(qualify(0, "--part", "library", "--python", PYTHON.toString()))
                .containsPattern("tuning +softmax R=8,C=100 +passed")
                .containsPattern("random +all +not run");
        assertThat(out.resolve("failures.txt")).content().doesNotContain("====");
    }

    @Test
    void aCaseThatWasNotTunedIsTimedWithItsDefault() throws Exception {
        assertThat(qualify(0, "--part", "benchmark", "--python", PYTHON.toString()))
                .contains("Hone's default");
    }

    @Test
    void whatTheBudgetCutsShortIsNotCalledAFailure() throws Exception {
        // The hang alone takes longer, and would otherwise pass.
        qualify(1, "--part", "recovery", "--budget", "8s");
        assertThat(outcomes(Part.RECOVERY)).endsWith("NOT_RUN", "NOT_RUN").doesNotContain("FAILED");
    }
}
