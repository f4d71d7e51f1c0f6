package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Reads at run-time indices, in the reference and in the schedules of a CPU and a GPU. */
class GatherTest {
    @Test
    void takesWhatJavaTakes() {
        Tensor x = Workshop.tensor(TensorType.of(ElementType.F32, 3, 200, 20), index -> (double) index);
        Tensor a = Workshop.tensor(TensorType.of(ElementType.I8, 2, 2), index -> (double) (index * 2 % 3));
        Tensor b = Workshop.tensor(TensorType.of(ElementType.U8, 70), index -> (double) (199 - index * 37 % 200));
        Tensor c = Workshop.tensor(TensorType.of(ElementType.U64, 3, 7), index -> (double) (index * 7 % 20));
        Tensor n = Workshop.tensor(TensorType.of(ElementType.I16), _ -> 150);
        Graph graph = Workshop.graph("""
                func f(x: f32[3, 200, 20], a: i8[2, 2], b: u8[70], c: u64[3, 7], n: i16)
                        -> (f32[2, 2, 200, 20], f32[3, 70, 20], f32[3, 200, 3, 7], f32[3, 20], f32[3, 2, 2, 20]) {
                    return gather(x, a), gather(x, b, 1), gather(x, c, axis=2), gather(x, n, 1), gather(x, gather(b, a), 1)
                }""");
        double[] nested = take(b, Workshop.values(a), 0);
        List<double[]> expected = List.of(
                take(x, Workshop.values(a), 0),
                take(x, Workshop.values(b), 1),
                take(x, Workshop.values(c), 2),
                take(x, Workshop.values(n), 1),
                take(x, nested, 1));
        for (EmittedKernel kernel : everyLowering(graph)) {
            assertThat(Workshop.run(graph, kernel.code(), x, a, b, c, n).outputs())
                    .map(Workshop::values)
                    .containsExactlyElementsOf(expected);
        }
    }

    private static double[] take(Tensor source, double[] indices, int axis) {
        int inner = (int) source.type().stride(axis);
        int row = inner * (int) source.type().size(axis);
        double[] all = Workshop.values(source);
        return IntStream.range(0, all.length / row)
                .boxed()
                .flatMapToDouble(outer -> Arrays.stream(indices).flatMap(index -> {
                    int start = outer * row + inner * (int) index;
                    return Arrays.stream(all, start, start + inner);
                }))
                .toArray();
    }

    private static final String FAILING = """
            func f(x: f32[300, 8], many: i64[100], few: i8[3], n: i64) -> f32[8] {
                var rows = gather(x, many)
                var unused = gather(x, few)
                var late = x[n]
                return late + sum(slice(rows, 0, n, 2), axis=0)
            }""";

    /** The first check in the source is the one reported, though the reads fold into later stages or are dropped. */
    @Test
    void anIndexOutOfRangeFailsTheCallWhereItStands() {
        Graph graph = Workshop.graph(FAILING);
        String index = "index out of range for axis 0, which has size 300";
        record Case(long many, long few, long n, String text, String message) {}
        List<Case> cases = List.of(
                new Case(300, -1, -1, "gather(x, many)", index),
                new Case(1L << 40, 0, 0, "gather(x, many)", index),
                new Case(299, -128, 1L << 40, "gather(x, few)", index),
                new Case(
                        299,
                        127,
                        99,
                        "slice(rows, 0, n, 2)",
                        "the slice is out of range for axis 0, which has size 100"));
        for (EmittedKernel kernel : everyLowering(graph)) {
            for (Case each : cases) {
                int status = Workshop.run(
                                graph,
                                kernel.code(),
                                Workshop.tensor(TensorType.of(ElementType.F32, 300, 8), _ -> 1),
                                Workshop.tensor(
                                        TensorType.of(ElementType.I64, 100), at -> at == 99 ? (double) each.many : 0),
                                Workshop.tensor(
                                        TensorType.of(ElementType.I8, 3), at -> at == 1 ? (double) each.few : 0),
                                Workshop.tensor(TensorType.of(ElementType.I64), _ -> (double) each.n))
                        .status();
                assertThat(status).as("%s", each).isPositive();
                Diagnostic failure = kernel.checks().get(status - 1);
                assertThat(failure.message()).isEqualTo(each.message);
                assertThat(failure.span().text()).isEqualTo(each.text);
            }
        }
    }

    @Test
    void onAGpuAnEmbeddingAndItsNormAreOneLaunchOfWholeVectorsAfterTheCheck() {
        List<Launch> launches =
                new GpuScheduler(Workshop.graph("""
                        func f(table: f32[30000, 768], ids: i32[512], positions: f32[512, 768]) -> f32[512, 768] {
                            var x = gather(table, ids) + positions
                            return x * broadcast(rsqrt(mean(x * x, axis=1)), 1, 768)
                        }"""), Gpu.SM_90).lower(Map.of()).launches();
        assertThat(launches).hasSize(2);
        assertThat(launches.getLast().kernel().all(Instruction.Load.class))
                .filteredOn(load -> load.address().memory().toString().equals("table"))
                .isNotEmpty()
                .allMatch(load -> load.results().size() == 4);
    }

    /** The loop is too long to unroll, so its launches are listed many times. They run as PTX, on the driver's double. */
    @Test
    void aRepeatedLaunchReadsEachIterationsRowAndFailsInTheLast() throws ToolFailure {
        Graph graph = Workshop.graph("""
        func f(x: i8[3, 8208], rows: i32[66]) -> i8[8208] {
            var y = x[0]
            for i in 1..66 { y = y + x[rows[i]] }
            return y
        }""");
        Pipeline pipeline = new GpuScheduler(graph, Gpu.SM_90).lower(Map.of());
        EmittedKernel kernel = GpuEmitter.emit(pipeline, Gpu.SM_90);
        String ptx = new GpuCompiler(Workshop.TOOLCHAIN, Gpu.SM_90).assembly(kernel.code());
        Tensor x = Workshop.tensor(
                TensorType.of(ElementType.I8, 3, 8208), at -> List.of(0, 1, 90).get((int) at / 8208));
        IntFunction<DriverDouble.Ran> endingIn = last -> DriverDouble.run(
                ptx,
                kernel.code(),
                pipeline.signature(),
                List.of(
                        x,
                        Workshop.tensor(
                                TensorType.of(ElementType.I32, 66), at -> at == 65 ? last : (double) (at % 2))));

        DriverDouble.Ran ran = endingIn.apply(2);
        assertThat(ran.status()).isZero();
        assertThat(Workshop.values(ran.outputs().getFirst())).containsOnly(32 + 90);
        assertThat(kernel.checks().get(endingIn.apply(3).status() - 1).span().text())
                .isEqualTo("x[rows[i]]");
    }

    /** Checked mode also fails at a read outside a buffer. */
    static List<EmittedKernel> everyLowering(Graph graph) {
        return List.of(
                References.plain(graph),
                new CpuScheduler(graph, Workshop.CPU, 2).emit(Map.of()),
                GpuWorkshop.checked(new GpuScheduler(graph, Gpu.SM_90).lower(Map.of())));
    }
}
