package dev.hone.tuner.simt;

import static dev.hone.model.ElementType.BF16;
import static dev.hone.model.ElementType.F16;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I32;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.Code;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The instructions that statements become on each GPU, by the table in {@code instructions.txt}. */
class GpuInstructionsTest {
    private static final String HEAD = """
            import avelang
            import avelang.language as al
            @avelang.jit
            def kernel(x: al.Tensor((128, 4), al.f32), w: al.Tensor((128, 4), al.i32),
                       h: al.Tensor((128, 8), al.f16), b: al.Tensor((128, 8), al.bf16), n: al.i32):
                t = al.thread_id(0)
                pairs = al.view(w, al.Tensor((256, 2), al.i32))
            """;
    private static final Tensor[] ARGUMENTS = Stream.of(
                    TensorType.of(F32, 128, 4),
                    TensorType.of(I32, 128, 4),
                    TensorType.of(F16, 128, 8),
                    TensorType.of(BF16, 128, 8),
                    TensorType.of(I32))
            .map(type -> Workshop.tensor(type, _ -> 0))
            .toArray(Tensor[]::new);
    private static final Pattern EXPECTATION = Pattern.compile(" {2}(\\w+) (has|lacks|refuses) (?:(\\d+) )?(.*)");

    private static List<Case> cases;

    @TempDir
    Path directory;

    private record Case(String statements, Launches launch, List<Matcher> expectations) {
        static Case parse(String paragraph) {
            String statements = paragraph
                    .lines()
                    .filter(line -> !EXPECTATION.matcher(line).matches())
                    .collect(joining("\n"));
            return new Case(
                    statements,
                    Launches.of(HEAD + statements.indent(4), "kernel", Map.of(), Launches.geometry(2, 128), ARGUMENTS),
                    paragraph
                            .lines()
                            .map(EXPECTATION::matcher)
                            .filter(Matcher::matches)
                            .toList());
        }

        List<Matcher> on(Gpu gpu, boolean refusals) {
            return expectations.stream()
                    .filter(line ->
                            List.of(gpu.toString(), gpu.vendor().toString()).contains(line.group(1)))
                    .filter(line -> line.group(2).equals("refuses") == refusals)
                    .toList();
        }
    }

    @BeforeAll
    static void readCases() throws IOException {
        String table = Resources.toString(Resources.getResource(GpuInstructionsTest.class, "instructions.txt"), UTF_8);
        cases = Splitter.on("\n\n")
                .splitToStream(table)
                .skip(1)
                .map(Case::parse)
                .toList();
    }

    /** The other tests run without ptxas too, so this one's being skipped is what tells that they checked less. */
    @Test
    void ptxasRejectsWhatIsNotPtx() throws IOException {
        assumeTrue(GpuImages.hasPtxas(), "ptxas is not installed, so no test assembles its PTX");
        Path file = Files.writeString(
                directory.resolve("bad.ptx"), ".version 8.0\n.target sm_80\n.entry k() { nonsense.b32; }\n");
        assertThatThrownBy(() -> GpuImages.assemble(file.toString(), Gpu.SM_80)).hasMessageContaining("nonsense");
    }

    @ParameterizedTest
    @CsvSource({"SM_90, .entry", "GFX942, .amdhsa_kernel"})
    void aKernelThatReadsNoThreadIndexCanBeLaunched(Gpu gpu, String directive) throws ToolFailure {
        Launches launch =
                Launches.of(HEAD + "    x[0, 0] = 1.0\n", "kernel", Map.of(), Launches.geometry(1, 1), ARGUMENTS);
        Code code = new GpuBatch(List.of(launch)).emit(gpu).code();
        assertThat(new GpuCompiler(Workshop.TOOLCHAIN, gpu).assembly(code)).contains(directive);
    }

    @ParameterizedTest
    @EnumSource
    void statementsBecomeTheIntendedInstructions(Gpu gpu) throws IOException, ToolFailure {
        List<Case> chosen =
                cases.stream().filter(each -> !each.on(gpu, false).isEmpty()).toList();
        Code code = new GpuBatch(chosen.stream().map(Case::launch).toList())
                .emit(gpu)
                .code();
        // What follows a launch that may fail begins with a look at the status, which the patterns need not allow for.
        assertThat(((GpuCode) code).launches().subList(0, chosen.size() - 1)).noneMatch(GpuLaunch::mayFail);

        List<String> listings = GpuImages.listings(code, gpu, directory);

        SoftAssertions.assertSoftly(softly -> {
            for (int index = 0; index < chosen.size(); index++) {
                for (Matcher line : chosen.get(index).on(gpu, false)) {
                    long count = Pattern.compile(line.group(4))
                            .matcher(listings.get(index))
                            .results()
                            .count();
                    softly.assertThat(
                                    line.group(3) == null
                                            ? (count > 0) == line.group(2).equals("has")
                                            : count == Long.parseLong(line.group(3)))
                            .as("%s%n%s%n%s", chosen.get(index).statements, line.group(), listings.get(index))
                            .isTrue();
                }
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void whatAGpuLacksIsRefusedAtItsCall(Gpu gpu) {
        List<Case> chosen =
                cases.stream().filter(each -> !each.on(gpu, true).isEmpty()).toList();
        assertThat(chosen).isNotEmpty();
        for (Case each : chosen) {
            assertThatExceptionOfType(CompileException.class)
                    .isThrownBy(() -> new GpuBatch(List.of(each.launch)).emit(gpu))
                    .withMessageEndingWith(": " + each.on(gpu, true).getFirst().group(4))
                    .satisfies(error -> assertThat(
                                    error.diagnostics().getFirst().span().text())
                            .startsWith("al.")
                            .endsWith(")"));
        }
    }

    /** Ave has no names for these. */
    @Test
    void matmulsCopyAsynchronouslyAndSumInF32() throws IOException, ToolFailure {
        Code code = GpuEmitter.emit(new GpuScheduler(Workshop.graph("""
                                func f(a: bf16[64, 64], b: bf16[64, 64], c: f16[64, 72], d: f16[72, 64]) -> f32[64, 64] {
                                    return cast(matmul(a, b), dtype=f32) + cast(matmul(c, d), dtype=f32)
                                }
                                """), Gpu.SM_80).lower(Map.of()), Gpu.SM_80)
                .code();
        assertThat(String.join("", GpuImages.listings(code, Gpu.SM_80, directory)))
                .contains("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32")
                .contains("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32")
                .containsPattern("cp\\.async\\.cg\\.shared\\.global .*\\], 16;")
                .containsPattern("cp\\.async\\.cg\\.shared\\.global .*\\], 16, %r\\d+;")
                .contains("cp.async.commit_group", "cp.async.wait_group");
    }

    @Test
    void anImageDependsOnTheKernelAlone() throws ToolFailure {
        Launches launch = cases.getFirst().launch;
        Launches moved = Launches.of(
                "\n\n" + HEAD + cases.getFirst().statements.indent(4),
                "kernel",
                Map.of(),
                launch.kernel().geometry(),
                ARGUMENTS);
        Code code = new GpuBatch(List.of(launch)).emit(Gpu.GFX942).code();
        GpuCompiler compiler = new GpuCompiler(Workshop.TOOLCHAIN, Gpu.GFX942);

        assertThat(new GpuBatch(List.of(moved)).emit(Gpu.GFX942).code()).isEqualTo(code);
        assertThat(compiler.image(code, directory)).isEqualTo(compiler.image(code, directory));
        assertThat(directory).isEmptyDirectory();
    }
}
