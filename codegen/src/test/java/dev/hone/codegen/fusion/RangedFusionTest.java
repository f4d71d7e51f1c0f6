package dev.hone.codegen.fusion;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.DistinctStage;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.CpuDevice;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.Scalar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A range of sizes is cut and fused as its typical size is. */
class RangedFusionTest {
    private static final Extent.Symbol T = new Extent.Symbol("T", 1, 256, 40, 1);
    private static final CpuDevice CPU =
            new CpuDevice("test", "", "native", List.of("sse2", "avx512f"), 512, 32, 32 << 10, 1 << 20);

    private static final String TWO_STAGES = """
            func f(T: constexpr, x: f32[T, 300], w: f32[300, 300]) -> (f32[T, 300], f32[300, 300]) {
                return matmul(x, w) / T, exp(w)
            }""";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            encoder   | L=2,D=384,H=12,F=1536,V=4096
            decode    | L=2,D=512,H=8,KV=2,F=1536,V=4096,S=256
            """)
    void aModelHasTheStagesOfItsTypicalSize(String model, String constants) throws IOException {
        TensorFile file =
                TensorFile.parse(new Source(model, Files.readString(Path.of("../kernels/models", model + ".tensor"))));
        Map<String, Scalar> bindings = new HashMap<>();
        Splitter.on(',')
                .withKeyValueSeparator('=')
                .split(constants)
                .forEach((name, value) -> bindings.put(name, new Scalar.Int(Long.parseLong(value))));
        Graph ranged = cachesInPlace(file.specialize(model, bindings, List.of(T)));
        bindings.put("T", new Scalar.Int(T.typical()));
        Graph exact = cachesInPlace(file.specialize(model, bindings));

        assertThat(outline(ranged)).isEqualTo(outline(exact));
        assertThat(outline(new GpuScheduler(ranged, Gpu.SM_90).stages(Map.of())))
                .isEqualTo(outline(new GpuScheduler(exact, Gpu.SM_90).stages(Map.of())));
        assertThat(WholeCopies.warnings(ranged)).isEmpty();
        assertThat(distinct(ranged))
                .map(DistinctStage::calls)
                .isEqualTo(distinct(exact).stream().map(DistinctStage::calls).toList());
    }

    private static Graph cachesInPlace(Graph graph) {
        Map<String, OptionalInt> results = Map.of("keys", OptionalInt.of(2), "values", OptionalInt.of(3));
        return graph.withParameters(graph.parameters().stream()
                .map(each -> new Graph.Parameter(
                        each.name(), each.value(), results.getOrDefault(each.name(), OptionalInt.empty())))
                .toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            y = x - broadcast(mean(x, axis=0), 0, T)
            y = matmul(softmax(matmul(x, transpose(x)) * rsqrt(T), axis=1), x)
            y = x * (1.0 / T) + broadcast(x[T - 1], 0, T)
            y = slice(concat(x, -x, axis=0), 0, T - 1, T) + flip(x, 0)
            y = slice(table, 0, 256 - T, T)
            y = reshape(exp(reshape(x, [T * 8, 8])), [T, 64])
            for i in 0..T { y[i] = x[T - 1 - i] / T + table[i] }
            for i in 0..2 { y = y + slice(pad(x, 0, 0, T), 0, i * T, T) }
            """)
    void sizesAreFoldedAsConstantsAre(String statement) {
        TensorFile file = parse("""
                func f(T: constexpr, x: f32[T, 64], table: f32[256, 64]) -> f32[T, 64] { var y = x; %s; return y }""".formatted(statement));

        assertThat(outline(file.specialize("f", Map.of(), List.of(T))))
                .isEqualTo(outline(file.specialize("f", Map.of("T", new Scalar.Int(T.typical())))))
                .doesNotContain("Check");
    }

    @Test
    void aCheckStaysUnlessItHoldsAtEverySize() {
        Graph graph = ranged("""
                func f(T: constexpr, x: f32[T], y: f32[200], z: f32[300], n: i64) -> f32 {
                    var sum = x[n] + z[n] + y[n]
                    for i in 0..T { sum = sum + y[i] + z[i] }
                    return sum
                }""", T);

        assertThat(FusionPrinter.print(Fusion.of(graph)).lines().filter(line -> line.contains("check")))
                .map(line -> line.replaceAll("%\\d+", "i").strip())
                .containsExactly("check n in 0..T", "check n in 0..200", "check i in 0..200");
    }

    @Test
    void aDivisionByASizeIsCheckedOnlyIfThatCanBeZero() {
        String source = "func f(T: constexpr, x: i32[T]) -> i32[T] { return x / %s }";

        assertThat(FusionPrinter.print(Fusion.of(ranged(source.formatted("T"), T))))
                .doesNotContain("checked");
        assertThat(FusionPrinter.print(Fusion.of(ranged(source.formatted("(T - 1)"), T))))
                .contains("checked");
    }

    @Test
    void aStageThatUsesNoSizeIsAnExactStage() {
        List<DistinctStage> ranged = distinct(ranged(TWO_STAGES, T));
        List<DistinctStage> exact = distinct(parse(TWO_STAGES).specialize("f", Map.of("T", new Scalar.Int(256))));

        assertThat(ranged).map(stage -> stage.graph().sizes()).containsExactly(List.of(T), List.of());
        assertThat(ranged.getFirst().digest()).isNotEqualTo(exact.getFirst().digest());
        assertThat(ranged.getLast().digest()).isEqualTo(exact.getLast().digest());
    }

    @Test
    void aDigestCoversTheRangeAndEachUseOfASize() {
        assertThat(Stream.of(
                        ranged(TWO_STAGES, T),
                        ranged(TWO_STAGES, new Extent.Symbol("T", 2, 256, 40, 1)),
                        ranged(TWO_STAGES, new Extent.Symbol("T", 2, 256, 40, 2)),
                        ranged(TWO_STAGES, new Extent.Symbol("T", 1, 256, 41, 1)),
                        ranged(TWO_STAGES.replace("/ T", "/ (512 - T)"), T)))
                .map(graph -> distinct(graph).getFirst().digest())
                .doesNotHaveDuplicates();
    }

    @Test
    void theManualShowsWhatIsPrinted() throws IOException {
        String page = Files.readString(Path.of("../docs/stages.md"));
        List<String> blocks = Splitter.on("```").splitToList(page.substring(page.indexOf("## Ranges")));

        assertThat("\n" + FusionPrinter.print(Fusion.of(ranged(blocks.get(1).replace("recent", "f"), T))))
                .isEqualTo(blocks.get(3));
    }

    private static TensorFile parse(String source) {
        return TensorFile.parse(new Source("test.tensor", source));
    }

    private static Graph ranged(String source, Extent.Symbol size) {
        return parse(source).specialize("f", Map.of(), List.of(size));
    }

    private static List<DistinctStage> distinct(Graph graph) {
        return new CpuScheduler(graph, CPU, 2).distinctStages();
    }

    private static List<String> outline(Graph graph) {
        return outline(RowTileFusion.fuse(EpilogueFusion.fuse(Fusion.of(graph)), 2));
    }

    /** The kind of each step that is left, and for a stage its kind, its reads and its loops at the typical size. */
    private static List<String> outline(Fusion fusion) {
        return fusion.graph()
                .body()
                .allSteps()
                .map(step ->
                        step instanceof Step.Define define && fusion.stages().containsKey(define.result())
                                ? outline(fusion.stages().get(define.result()))
                                : step.getClass().getSimpleName())
                .toList();
    }

    private static String outline(Stage stage) {
        String loops = switch (stage) {
            case LoopNest nest -> typical(nest.extents()) + " reducing " + nest.loops(true);
            case Stage.Matmul matmul ->
                typical(matmul.resultExtents()) + " epilogue "
                        + matmul.epilogue().isPresent();
            case Stage.Pieces(List<LoopNest> nests) ->
                nests.stream().map(RangedFusionTest::outline).toList().toString();
            case Stage.RowTiles tiles ->
                typical(tiles.shape())
                        + tiles.members().values().stream()
                                .map(RangedFusionTest::outline)
                                .toList();
        };
        return "%s %s of %s"
                .formatted(
                        stage.getClass().getSimpleName(),
                        loops,
                        stage.sources().stream()
                                .map(source -> source.type().typical())
                                .toList());
    }

    private static String typical(List<Extent> extents) {
        return extents.stream().map(Extent::typical).toList().toString();
    }
}
