package dev.hone.bench;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.math.Quantiles;
import com.google.common.math.Stats;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Code;
import dev.hone.model.CpuDevice;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import dev.hone.node.BatchCompiler;
import dev.hone.node.KernelSource;
import dev.hone.node.Workspace;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Cpus;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.runner.CompiledKernel;
import dev.hone.tuner.program.TensorProgram;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a range costs each kind of CPU loop: ranged code's time over exact code's, with the same knobs, on one thread. */
public final class RangedLoopTimes {
    private static final Extent.Symbol SIZE = new Extent.Symbol("T", 1, 256, 96, 1);
    private static final int ROUNDS = 101;
    private static final int WARM_UP_CALLS = 10_000;
    private static final long ROUND_NANOS = 100_000;
    private static final double MAX_MEAN = 1.05;

    private static final MethodHandle KERNEL = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS));

    private record Case(String name, String parameters, String result, String expression) {
        Case of(String type) {
            return new Case(name + " " + type, parameters.replace("E", type), result.replace("E", type), expression);
        }

        Graph graph(Map<String, Scalar> bindings, List<Extent.Symbol> sizes) {
            String source = "func f(T: constexpr, %s) -> %s { return %s }".formatted(parameters, result, expression);
            return TensorFile.parse(new Source("loops.tensor", source)).specialize("f", bindings, sizes);
        }
    }

    private static final Case BIAS = new Case("bias", "x: E[64, T], b: E[T]", "E[64, T]", "x + broadcast(b, 0, 64)");
    private static final Case ROWS = new Case("row sums", "x: E[64, T]", "E[64]", "sum(x, axis=1)");
    private static final Case TURN = new Case("transpose", "x: E[T, T]", "E[T, T]", "transpose(x)");

    private static final List<Case> CASES = List.of(
            new Case("flat", "x: f32[T, 40]", "f32[T, 40]", "x * x"),
            BIAS.of("f32"),
            BIAS.of("bf16"),
            BIAS.of("u8"),
            new Case(
                    "mask",
                    "x: f32[4, T, T], m: f32[T, T], s: f32[4, T]",
                    "f32[4, T, T]",
                    "x * broadcast(s, 2, T) + broadcast(m, 0, 4)"),
            new Case("exp", "x: f32[64, T], m: f32[64]", "f32[64, T]", "exp(x - broadcast(m, 1, T))"),
            new Case("flip", "x: f32[64, T]", "f32[64, T]", "flip(x, 1)"),
            new Case("heads", "x: f32[T, 4, 32]", "f32[4, T, 32]", "transpose(x, perm=[1, 0, 2])"),
            new Case("concat", "x: f32[64, T], y: f32[64, 16]", "f32[64, T + 16]", "concat(x, y, axis=1)"),
            ROWS.of("f32"),
            ROWS.of("f16"),
            ROWS.of("i8"),
            new Case("column sums", "x: f32[T, T]", "f32[T]", "sum(x, axis=0)"),
            new Case("row scan", "x: f32[64, T]", "f32[64, T]", "cumsum(x, 1)"),
            new Case("column scan", "x: f32[T, T]", "f32[T, T]", "cumsum(x, 0)"),
            TURN.of("f32"),
            TURN.of("bf16"),
            new Case(
                    "depthwise",
                    "x: f32[1, 8, T, 32], w: f32[3, 3, 1, 32]",
                    "f32[1, 8, T, 32]",
                    "conv2d(x, w, padding=1, groups=32)"));

    private RangedLoopTimes() {}

    /** Takes a target, a regular expression for the cases, and the sizes. */
    public static void main(String[] arguments) throws Throwable {
        Toolchain toolchain = Toolchain.find(System.getenv());
        CpuDevice device = Cpus.forTarget(toolchain, arguments[0]);
        Cpus.requireRunnable(toolchain, device);
        List<Long> sizes =
                Splitter.on(',').splitToStream(arguments[2]).map(Long::valueOf).toList();
        List<Double> ratios = new ArrayList<>();
        try (Workspace workspace = new Workspace()) {
            BatchCompiler compiler = new BatchCompiler(new Compiler(toolchain, workspace.root()), workspace, device);
            for (Case each : CASES) {
                if (each.name.matches(arguments[1])) {
                    ratios.addAll(measure(each, sizes, device, compiler));
                }
            }
        }
        double mean = Math.exp(Stats.meanOf(ratios.stream().map(Math::log).toList()));
        System.out.printf("geometric mean %.3f (target %.2f)%n", mean, MAX_MEAN);
        System.exit(mean <= MAX_MEAN ? 0 : 1);
    }

    private static List<Double> measure(Case each, List<Long> sizes, CpuDevice device, BatchCompiler compiler)
            throws Throwable {
        Graph graph = each.graph(Map.of(), List.of(SIZE));
        CpuScheduler scheduler = new CpuScheduler(graph, device, 1);
        Map<String, String> knobs = scheduler.knobs().stream()
                .collect(Collectors.toMap(Tunable::name, knob -> knob.values().getFirst()));
        Code ranged = scheduler.emit(knobs).code();
        List<Code> exact = sizes.stream()
                .map(size -> each.graph(Map.of(SIZE.name(), new Scalar.Int(size)), List.of()))
                .<Code>map(
                        fixed -> new CpuScheduler(fixed, device, 1).emit(knobs).code())
                .toList();
        Map<Code, KernelSource.Result> built = compiler.compile(
                Stream.concat(Stream.of(ranged), exact.stream()).toList(),
                compiler.workspace().root());
        List<Double> ratios = new ArrayList<>();
        System.out.printf("%-16s", each.name);
        for (int index = 0; index < sizes.size(); index++) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment table = arguments(arena, graph, sizes.get(index));
                Call own = Call.of(requireNonNull(built.get(ranged)), table, arena);
                Call other = Call.of(requireNonNull(built.get(exact.get(index))), table, arena);
                other.nanos(WARM_UP_CALLS);
                long calls = 1 + (long) (ROUND_NANOS / other.nanos(100));
                double[] times = new double[ROUNDS];
                double[] rounds = new double[ROUNDS];
                for (int round = 0; round < ROUNDS; round++) {
                    times[round] = own.nanos(calls);
                    rounds[round] = times[round] / other.nanos(calls);
                }
                ratios.add(Quantiles.median().compute(rounds));
                System.out.printf(
                        "  T=%d: %6.0f ns, %.2f",
                        sizes.get(index), Quantiles.median().compute(times), ratios.getLast());
            }
        }
        System.out.println();
        return ratios;
    }

    /** Tensors of zeros, and then the size, which exact code ignores. */
    private static MemorySegment arguments(Arena arena, Graph graph, long size) {
        List<TensorType> types =
                new TensorProgram(graph.at(_ -> size)).signature().all();
        MemorySegment table = arena.allocate(ValueLayout.ADDRESS, types.size() + 1);
        for (int index = 0; index < types.size(); index++) {
            table.setAtIndex(
                    ValueLayout.ADDRESS, index, arena.allocate(types.get(index).bytes(), 64));
        }
        table.setAtIndex(ValueLayout.ADDRESS, types.size(), arena.allocateFrom(ValueLayout.JAVA_LONG, size));
        return table;
    }

    private record Call(MemorySegment entry, MemorySegment table, MemorySegment scratch) {
        static Call of(KernelSource.Result result, MemorySegment table, Arena arena) {
            CompiledKernel.OnHost kernel = (CompiledKernel.OnHost) ((KernelSource.Built) result).entry();
            return new Call(
                    SymbolLookup.libraryLookup(Path.of(kernel.file()), arena).findOrThrow(kernel.symbol()),
                    table,
                    arena.allocate(kernel.scratchBytes(), 64));
        }

        /** Of one call among some. */
        double nanos(long calls) throws Throwable {
            long start = System.nanoTime();
            for (long call = 0; call < calls; call++) {
                if ((int) KERNEL.invokeExact(entry, table, scratch) != 0) {
                    throw new IllegalStateException("the kernel failed a check");
                }
            }
            return (double) (System.nanoTime() - start) / (double) calls;
        }
    }
}
