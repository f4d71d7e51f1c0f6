package dev.hone.tuner.simt;

import static dev.hone.model.ElementType.F16;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.emulation.Emulation;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.testing.Seeds;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs PTX in the test double of the CUDA driver, and compares with what the SIMT form means. */
class GpuExecutionTest {
    private static final int BATCH = 22;
    private static final List<Intrinsic> SHUFFLES =
            List.of(Intrinsic.SHUFFLE, Intrinsic.SHUFFLE_UP, Intrinsic.SHUFFLE_DOWN, Intrinsic.SHUFFLE_XOR);

    @Test
    @Tag(Seeds.TAG)
    void randomKernelsAgreeWithTheInterpreter() {
        Seeds.forEach(1, GpuExecutionTest::compareBatch);
    }

    private static void compareBatch(long batch, Random random) throws ToolFailure {

        Tensor input = Workshop.tensor(TensorType.of(I64, RandomKernel.INPUT), _ -> (double) random.nextInt());
        List<Launches> launches = LongStream.range(batch * BATCH, (batch + 1) * BATCH)
                .mapToObj(seed -> withShuffles(RandomKernel.of(seed), random))
                .map(kernel -> {
                    long threads = kernel.geometry().threads()
                            * kernel.geometry().blocks().fixed();
                    Tensor output = Workshop.tensor(TensorType.of(I64, 2 * RandomKernel.SLOTS * threads), _ -> 0);
                    return new Launches(kernel, List.of(input, output));
                })
                .toList();
        GpuBatch all = new GpuBatch(launches);

        GpuBatch.Results results = all.run();

        for (int index = 0; index < BATCH; index++) {
            List<Tensor> arguments = launches.get(index).arguments();
            SimtKernel emulated = Emulation.expand(all.pipeline().launches().get(index));
            assertThat(Arrays.mismatch(
                            results.after(arguments.getLast()).bytes(),
                            Interpreter.run(emulated, arguments).getLast()))
                    .as("the first byte that differs in the random kernel %d", batch * BATCH + index)
                    .isEqualTo(-1);
        }
    }

    /** Each exchange of published values becomes a shuffle of any kind and width, whose selector may leave the group. */
    private static SimtKernel withShuffles(SimtKernel kernel, Random random) {
        Deque<Register> published = new ArrayDeque<>();
        return kernel.withBody(Instruction.rewrite(kernel.body(), instruction -> {
            if (instruction instanceof Instruction.Publish(Memory _, Term value)) {
                published.push(new Register("published", value.type()));
                return List.of(new Instruction.Declare(published.getFirst(), value));
            }
            if (!(instruction instanceof Instruction.Load load) || published.isEmpty()) {
                return List.of(instruction);
            }
            int width = 1 << (5 - random.nextInt(3) * random.nextInt(3));
            Term varying = load.address()
                    .offset()
                    .to(I32)
                    .apply(ScalarOp.REMAINDER, 41)
                    .plus(-3);
            Term selector = random.nextInt(3) == 0 ? varying : Term.of(I32, random.nextInt(width + 2));
            return List.of(new Instruction.Call(
                    SHUFFLES.get(random.nextInt(SHUFFLES.size())),
                    load.results(),
                    List.of(published.pop(), selector, Term.of(I32, width)),
                    List.of(),
                    Optional.empty(),
                    Span.NOWHERE));
        }));
    }

    @Test
    void matrixIntrinsicsAgreeWithTheCpu() throws ToolFailure {
        Random random = new Random(1);
        Launches launch = new Sketch(64)
                .with("given", TensorType.of(F16, 64, 8), _ -> random.nextInt(-4, 5))
                .with("halves", TensorType.of(F16, 2, 64, 8), _ -> 1)
                .with("sums", TensorType.of(F32, 64, 4), index -> (double) index)
                .with("width", TensorType.of(I32, 1), _ -> 8)
                .add("""
                        s = al.make_shared((64, 8), al.f16)
                        s[tid] = given[tid]
                        al.syncthreads()
                        tile = al.subview(s, (tid ^ 3, 0), (8, 8), (1, 1))
                        a = al.nvvm.ldmatrix_m8n8_x4_b16(tile)
                        b = al.nvvm.ldmatrix_m8n8_x2_b16_trans(tile)
                        fours = al.view(halves, al.Tensor((256, 4), al.f16))
                        fours[tid] = al.nvvm.mma_16x8x16_f16_f16(a, b, al.view(given, al.Tensor((128, 4), al.f16))[tid])
                        product = al.nvvm.mma_16x8x8_f16_f32(b, al.view(given, al.Tensor((256, 2), al.f16))[tid], sums[tid])
                        sums[tid] = al.shuffle_down(product, 3, width[0])
                        al.syncthreads()
                        al.nvvm.stmatrix_m8n8_x4_b16_trans(tile, a)
                        al.syncthreads()
                        halves[1, tid] = s[tid]
                        """)
                .launch();

        GpuBatch.Results results = new GpuBatch(List.of(launch)).run();

        assertThat(launch.arguments().stream().map(results::after).map(Workshop::values))
                .containsExactlyElementsOf(launch.run(Map.of("simt.lanes", "1")).stream()
                        .map(Workshop::values)
                        .toList());
    }

    /** Small integers keep every sum exact. */
    @Test
    void aScheduleWithTemporariesScalarsAndCopiesAgreesWithTheCpu() throws ToolFailure {
        Graph graph = Workshop.graph("""
                func f(a: bf16[70, 40], b: bf16[40, 72], c: f16[72, 24], scale: f16, keep: bool) -> f32[70] {
                    var product = matmul(cast(matmul(a, b), dtype=f16), c) * scale
                    return sum(cast(product, dtype=f32), axis=1) + cast(keep, dtype=f32)
                }
                """);
        Pipeline pipeline = new GpuScheduler(graph, Gpu.SM_80).lower(Map.of());
        Random random = new Random(1);
        List<Tensor> inputs = pipeline.signature().inputs().stream()
                .map(type -> Workshop.tensor(type, _ -> type.isScalar() ? 1 : random.nextInt(-1, 2)))
                .toList();
        Code code = GpuEmitter.emit(pipeline, Gpu.SM_80).code();
        String ptx = new GpuCompiler(Workshop.TOOLCHAIN, Gpu.SM_80).assembly(code);

        DriverDouble.Ran ran = DriverDouble.run(ptx, code, pipeline.signature(), inputs);

        assertThat(pipeline.temporaries()).isNotEmpty();
        assertThat(ptx).contains("cp.async", "mma.sync");
        assertThat(Workshop.values(ran.outputs().getFirst()))
                .isEqualTo(Workshop.values(Workshop.run(graph, Workshop.scheduled(graph), inputs.toArray(Tensor[]::new))
                        .outputs()
                        .getFirst()));
    }

    @Test
    void aFailedCheckEndsItsThreadAndTheLaterLaunches() throws ToolFailure {
        Tensor out = Workshop.tensor(TensorType.of(I32, 2, 64), _ -> 0);
        GpuBatch batch = new GpuBatch(List.of(
                launch(out, Launches.geometry(1, 64), """
                        if tid == 40:
                            out[0, 1 << 20] = al.shuffle(1, 0, out[1, 0] + 3)
                        al.syncthreads()
                        out[0, tid] = 7
                        """),
                launch(out, Launches.geometry(1, 64), "out[1, tid] = al.shuffle(9, 0, out[0, 0])")));

        GpuBatch.Results results = batch.attempt();

        assertThat(batch.emit(Gpu.SM_90).checks().get(results.status() - 1).render())
                .startsWith("kernel.py:7:27: error: on sm_90, a shuffle's width must be a power of two up to 32");
        assertThat(Workshop.values(results.after(out)))
                .isEqualTo(Sketch.table(128, index -> index < 64 && index != 40 ? 7 : 0));
    }

    /** The double refuses a matrix instruction that lacks a lane, which PTX leaves undefined. */
    @ParameterizedTest
    @ValueSource(
            strings = {"assert tid != 40", "if tid > 35:\n    for i in al.range(tid % 4):\n        assert tid + i != 41"
            })
    void aFailedCheckEndsItsWholeWarpIfAMatrixInstructionNeedsIt(String check) throws ToolFailure {
        Tensor out = Workshop.tensor(TensorType.of(I32, 2, 64), _ -> 0);
        GpuBatch.Results results = new GpuBatch(List.of(launch(out, Launches.geometry(1, 64), check + """

                        rows = al.make_shared((8, 8), al.i16)
                        out[1, tid] = al.nvvm.ldmatrix_m8n8_x1_b16(al.subview(rows, (tid % 8, 0), (8, 8), (1, 1)))
                        al.syncthreads()
                        out[0, tid] = 7
                        """))).attempt();

        assertThat(results.status()).isOne();
        assertThat(Workshop.values(results.after(out))).startsWith(Sketch.table(64, index -> index < 32 ? 7 : 0));
    }

    @Test
    void anAtomicSumOfF32FlushesSubnormalsAsTheManualSays() throws ToolFailure {
        Tensor out = Workshop.tensor(TensorType.of(ElementType.F32, 2), index -> index == 0 ? 0x1p-140 : 1);

        GpuBatch.Results results = new GpuBatch(List.of(
                        launch(out, Launches.geometry(1, 2), "al.amdgpu.atomic_add(4 * tid, out[tid], out, 1)")))
                .run();

        assertThat(Workshop.values(results.after(out))).containsExactly(0, 2);
    }

    @Test
    void aGridThatIsTooHighForCudaStillCoversItsBlocks() throws ToolFailure {
        Tensor out = Workshop.tensor(TensorType.of(I32, 2, 64), _ -> 0);
        GpuBatch batch =
                new GpuBatch(List.of(launch(out, Geometry.of(List.of(1L, 65536L, 2L), List.of(1L, 1L, 1L)), """
                        if al.block_id(1) % 1024 == 1023:
                            out[al.block_id(2), al.block_id(1) // 1024] = al.block_id(1) + al.block_id(0)
                        """)));

        assertThat(((GpuCode) batch.emit(Gpu.SM_90).code())
                        .launches()
                        .getFirst()
                        .grid())
                .containsExactly(Extent.of(131072), Extent.ONE, Extent.ONE);
        assertThat(Workshop.values(batch.run().after(out)))
                .isEqualTo(Sketch.table(128, index -> index % 64 * 1024 + 1023));
    }

    private static Launches launch(Tensor out, Geometry geometry, String statements) {
        String source = new Sketch(geometry)
                .with("out", out.type(), _ -> 0)
                .add(statements)
                .source();
        return Launches.of(source, "kernel", Map.of(), geometry, out);
    }
}
