package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Checked;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import dev.hone.model.Job;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.runner.Reply;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Target;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * GPU schedules for a range of sizes. The programs compute integers, so each must give the very bits of the CPU's plain
 * loops, which need no new code for each size as a reference would.
 */
class RangedGpuTest {
    private static final Toolchain DOUBLE = DriverDouble.toolchain("CUDA=sm_90");
    private static final Machine CARD = new Machine(
            DOUBLE,
            Target.local(DOUBLE, "cuda", OptionalInt.empty(), Workshop.TIME).device());

    /** Every size is tried up to this far into a range, and beyond that about a dozen are. */
    private static final long DENSE = 40;

    /** With few threads and little unrolling, small sizes reach every mechanism. The launches show that they do. */
    enum Case {
        MAPS(1, 300, 300, 1, "map.unroll=2", 5, """
                (x: i32[T], y: i32[3, T], ids: u8[T + 1]) -> (i32[T], i32[3, T], i32[3, 2 * T + 2], i32[T + 1]) {
                    return x * x + T, y - broadcast(flip(x, 0), 0, 3), concat(y, pad(y, 1, 1, 1), axis=1), gather(x, ids)
                }"""),
        TRANSPOSES(1, 50, 33, 1, "transpose.tile=16", 2, """
                (x: i32[T, 20], y: i32[2, T, T]) -> (i32[20, T], i32[2, T, T]) {
                    return transpose(x), transpose(y, perm=[0, 2, 1]) + y
                }"""),
        REDUCTIONS(1, 1200, 1000, 1, "reduce.unroll=1", 7, """
                (x: i32[T], y: i32[3, T], z: i32[T, 12]) -> (i32, i32[3], i32[12], i32[T]) {
                    return sum(x), max(y, axis=1), sum(z, axis=0), sum(y, axis=0)
                }"""),
        /** Only the largest calls have sums so long that they must be cut. */
        LONG_SUMS(1, 9000, 2, 1, "reduce.unroll=1", 7, """
                (x: i32[T], z: i32[T, 2]) -> (i32, i32[2], i32[T]) { return sum(x), sum(z, axis=0), cumsum(x, 0) }"""),
        SCANS(1, 700, 600, 1, "reduce.unroll=1", 4, """
                (y: i32[3, T]) -> (i32[3, T], i32[3, T]) { return cumsum(y, 1), cumsum(y, 0) }"""),
        /** Rows are held in one, two or four steps, and longer ones are read again. */
        ROWS(4, 280, 40, 4, "rows.unroll=2", 1, """
                (x: i32[5, T], gain: i32[T]) -> i32[5, T] {
                    var centred = x - broadcast(max(x, axis=1), 1, T)
                    return centred * broadcast(gain, 0, 5) + broadcast(sum(centred, axis=1), 1, T)
                }"""),
        ODD_ROWS(1, 90, 70, 1, "rows.unroll=1 gpu.threads=32", 1, """
                (x: i32[T, T]) -> i32[T, T] { return x - broadcast(max(x, axis=1), 1, T) }"""),
        WINDOWS(1, 12, 9, 1, "fuse.epilogues=true", 1, """
                (x: i32[1, T + 1, T + 2, 4]) -> i32[1, T, T + 2, 4] { return max_pool2d(x, [2, 3], 1, [0, 1]) + 1 }"""),
        LOOPS(1, 6, 3, 1, "gpu.threads=256", 15, """
                (x: i32[T, 1400]) -> i32[T, 1400] {
                    var y = x
                    for i in 1..T { y = y + broadcast(x[i], 0, T) }
                    if T > 3 { y = y * 3 }
                    return y
                }"""),
        SINGLE_BLOCK(1, 20, 9, 1, "gpu.threads=256", 4, """
                (x: i32[T, 30], w: i32[30, 30], n: u8[1]) -> i32[T, 30] {
                    var y = x
                    for i in 0..min(cast(n[0], dtype=i64), T) { y[i] = sum(matmul(y, w), axis=0) / (w[0] * w[0] + 1) }
                    return y
                }"""),
        UNSCHEDULED(1, 1100, 40, 1, "gpu.schedule=none", 8, """
                (x: i32[2, T], w: i32[T, 3]) -> (i32[2, 3], i32[2], i32[3], i32[2, T]) {
                    return matmul(x, w), sum(x, axis=1), max(w, axis=0), cumsum(x, 1)
                }""");

        @SuppressWarnings("ImmutableEnumChecker") // A symbol is a record of a name and numbers.
        final Extent.Symbol size;

        final String settings;
        final int launches;
        final String function;

        Case(long min, long max, long typical, long multipleOf, String settings, int launches, String function) {
            size = new Extent.Symbol("T", min, max, typical, multipleOf);
            this.settings = settings.contains("gpu.") ? settings : settings + " gpu.threads=32";
            this.launches = launches;
            this.function = function;
        }
    }

    @AfterAll
    static void closeCard() {
        CARD.close();
    }

    @ParameterizedTest
    @EnumSource
    void everySizePassesCheckedModeAndSomeRunAsPtx(Case each) {
        Graph graph = graph(each.function, each.size);
        Pipeline pipeline = new GpuScheduler(graph, Gpu.SM_90)
                .lower(Splitter.on(' ').withKeyValueSeparator('=').split(each.settings));
        assertThat(pipeline.launches()).hasSize(each.launches);

        EmittedKernel plain = new CpuScheduler(graph, Workshop.CPU, 1).emit(CpuScheduler.UNSCHEDULED);
        EmittedKernel checked = GpuWorkshop.checked(pipeline);
        EmittedKernel ptx = GpuEmitter.emit(pipeline, Gpu.SM_90);
        Workshop.perform(new Job.Compile(List.of(plain.code(), checked.code()), Workshop.TIMEOUT));
        List<Long> sizes = sizes(each.size);
        for (long size : sizes) {
            Signature signature = at(pipeline.signature(), size);
            String expected = outcome(Workshop.MACHINE, plain, signature, size);
            assertThat(outcome(Workshop.MACHINE, checked, signature, size))
                    .as("emulated at %d", size)
                    .isEqualTo(expected);
            if (size == each.size.min() || size == each.size.max() || size == sizes.get(sizes.size() / 2)) {
                assertThat(outcome(CARD, ptx, signature, size))
                        .as("as PTX at %d", size)
                        .isEqualTo(expected);
            }
        }
    }

    @Test
    void checkedModeKnowsTheTrueSizeOfABuffer() {
        Pipeline sound = lower("(x: i32[T]) -> i32[T] { return -x }", new Extent.Symbol("T", 2, 100, 50, 1));
        Launch launch = sound.launches().getFirst();
        List<Launch.Argument> arguments = launch.arguments().stream()
                .map(argument -> argument.slot() == 0
                        ? new Launch.Argument(0, argument.bytes().minus(4))
                        : argument)
                .toList();
        EmittedKernel checked = GpuWorkshop.checked(
                new Pipeline(sound.signature(), List.of(new Launch(launch.kernel(), arguments)), List.of()));

        assertThat(outcome(Workshop.MACHINE, checked, at(sound.signature(), 7), 7))
                .contains(Checked.OUT_OF_BOUNDS, "of `x`");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            f32[T, 768] { return x * x }
            f32[768, T] { return transpose(x) }
            f32[T, 768] { return softmax(x, 1) }
            f32[T, 768] { return cumsum(x, 0) }
            f32[768] { return sum(x, axis=0) }
            f32 { return sum(x) }
            """)
    void aSmallCallLaunchesFewBlocks(String rest) {
        Extent blocks = lower("(x: f32[T, 768]) -> " + rest, new Extent.Symbol("T", 1, 65_536, 4096, 1))
                .launches()
                .getFirst()
                .kernel()
                .geometry()
                .blocks();

        assertThat(blocks.at(_ -> 2L)).isLessThanOrEqualTo(12);
        assertThat(blocks.at(_ -> 65_536L)).isGreaterThan(3L * Gpu.SM_90.multiprocessors());
    }

    @Test
    void theIterationsOfALongLoopShareTheirCodeAndAShortCallSkipsTheLaterOnes() {
        Pipeline pipeline = lower("""
                (x: f32[T, 9000]) -> f32[9000] {
                    var y = x[0]
                    for i in 0..T { y = max(y * 2, x[i]) }
                    return y
                }""", new Extent.Symbol("T", 1, 500, 100, 1));
        List<GpuLaunch> launches =
                ((GpuCode) GpuEmitter.emit(pipeline, Gpu.SM_90).code()).launches();
        List<Long> made = Stream.of(1L, 2L, 500L)
                .map(size -> launches.stream()
                        .filter(launch -> !launch.gridAt(_ -> size).contains(0L))
                        .count())
                .toList();

        assertThat(launches.stream().map(GpuLaunch::function).distinct()).hasSizeLessThan(10);
        assertThat(made.get(1)).isGreaterThan(made.getFirst());
        assertThat(made.getLast() - made.getFirst()).isEqualTo(499 * (made.get(1) - made.getFirst()));
    }

    @ParameterizedTest
    @CsvSource({"1, false", "4, true"})
    void rowsKeepTheWidestAccessesThatTheyCanAndDivideOnlyOnce(long multipleOf, boolean wide) throws ToolFailure {
        Pipeline pipeline = lower(
                "(x: f32[4096, T], bias: f32[T]) -> f32[4096, T] { return x + broadcast(bias, 0, 4096) }",
                new Extent.Symbol("T", multipleOf, 8192, 4096, multipleOf));
        List<String> ptx = GpuWorkshop.assembly(pipeline, Gpu.SM_90).lines().toList();

        assertThat(ptx)
                .filteredOn(line -> line.contains("ld.global"))
                .hasSizeGreaterThanOrEqualTo(wide ? 4 : 16)
                .allMatch(line -> line.contains(".v4.") == wide);
        assertThat(ptx)
                .filteredOn(line -> line.matches("\\s*(div|rem)\\..*"))
                .singleElement()
                .asString()
                .contains("div.u32");
    }

    @Test
    void theWidestRangesFitAGridAndCompile() throws ToolFailure {
        Graph graph = graph("""
                (x: i8[T, T]) -> (i8[T, T], i8, i8[T], i8[T, T]) {
                    return transpose(x), sum(x), max(x, axis=0), cumsum(x, 1) + broadcast(x[0], 0, T)
                }""", new Extent.Symbol("T", 1, 1 << 23, 3000, 1));

        for (Map<String, String> configuration : List.of(Map.<String, String>of(), GpuScheduler.UNSCHEDULED)) {
            Pipeline pipeline = new GpuScheduler(graph, Gpu.SM_90).lower(configuration);
            assertThat(pipeline.launches()).allSatisfy(launch -> GpuWorkshop.assertFits(launch.kernel(), Gpu.SM_90));
            assertThat(GpuWorkshop.assembly(pipeline, Gpu.SM_90)).doesNotContain(".extern .func");
        }
    }

    @Test
    void aScanIsNotCutWhereItsLengthHasLooseBounds() {
        Graph graph = TensorFile.parse(new Source("test.tensor", """
                func f(T: constexpr, U: constexpr, x: f32[7, max(T, U)]) -> f32[7, max(T, U)] { return cumsum(x, 1) }"""))
                .specialize(
                        "f",
                        Map.of(),
                        List.of(new Extent.Symbol("T", 1, 20, 1, 1), new Extent.Symbol("U", 1, 18, 18, 1)));

        for (Map<String, String> configuration : List.of(Map.<String, String>of(), GpuScheduler.UNSCHEDULED)) {
            assertThat(new GpuScheduler(graph, Gpu.SM_90).lower(configuration).launches())
                    .hasSize(1);
        }
    }

    /** @param function from its parameters on */
    private static Graph graph(String function, Extent.Symbol size) {
        return TensorFile.parse(new Source("test.tensor", "func f(T: constexpr, " + function.substring(1)))
                .specialize("f", Map.of(), List.of(size));
    }

    private static Pipeline lower(String function, Extent.Symbol size) {
        return new GpuScheduler(graph(function, size), Gpu.SM_90).lower(Map.of());
    }

    private static List<Long> sizes(Extent.Symbol range) {
        LongStream dense = LongStream.range(0, DENSE).map(step -> range.min() + step * range.multipleOf());
        LongStream sparse = new Random(range.max()).longs(12, range.min(), range.max());
        return Stream.of(dense, sparse, LongStream.of(range.max() - 1, range.max()))
                .flatMap(LongStream::boxed)
                .filter(range::contains)
                .distinct()
                .sorted()
                .toList();
    }

    private static Signature at(Signature ranged, long size) {
        return new Signature(ranged.parameters().stream()
                .map(each -> new Signature.Parameter(each.name(), each.type().at(_ -> size), each.role()))
                .toList());
    }

    /** The digests of a call's results, or the message of the check that it fails. Indices go up to 5. */
    private static String outcome(Machine machine, EmittedKernel kernel, Signature signature, long size) {
        Random random = new Random(size);
        List<Tensor> inputs = signature.inputs().stream()
                .map(type -> Workshop.tensor(
                        type,
                        _ -> type.isScalar()
                                ? (double) size
                                : type.element() == ElementType.U8 ? random.nextInt(6) : random.nextInt(-99, 100)))
                .toList();
        Reply reply = machine.attempt(kernel.code(), signature, inputs, List.of(), _ -> {});
        assertThat(reply).as("at %d", size).isInstanceOf(Reply.Ran.class);
        Reply.Ran ran = (Reply.Ran) reply;
        return ran.status() != 0
                ? kernel.checks().get(ran.status() - 1).message()
                : ran.outputs().stream()
                        .map(output -> Keys.ofBytes(output.bytes()))
                        .toList()
                        .toString();
    }
}
