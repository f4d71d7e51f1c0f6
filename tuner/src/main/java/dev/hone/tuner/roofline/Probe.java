package dev.hone.tuner.roofline;

import dev.hone.codegen.schedule.Knobs;
import dev.hone.frontend.ave.AveFile;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Cache;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.CpuDevice;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.GpuDevice;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Role;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import dev.hone.results.Ceiling;
import dev.hone.results.DeviceKind;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.program.SimtProgram;
import dev.hone.tuner.program.TensorProgram;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A kernel that does nothing but press against one ceiling. It is built, checked and timed like any candidate.
 *
 * @param work the operations or the bytes of one call
 */
public record Probe(Ceiling ceiling, Problem problem, Candidate candidate, double work) {
    private static final Duration TIME = Duration.ofMillis(80);

    /** Twelve chains keep two or three pipelined FMA units busy, and still fit in sixteen vector registers. */
    private static final String CHAINS = """
            import avelang
            import avelang.language as al

            @avelang.jit
            def chains(N: al.constexpr, STEPS: al.constexpr, x_ptr: al.Pointer(al.FLOAT), y_ptr: al.Pointer(al.FLOAT)):
                x = al.make_tensor(x_ptr, al.FLOAT, al.make_layout((N,), (1,)))
                y = al.make_tensor(y_ptr, al.FLOAT, al.make_layout((N,), (1,)))
                index = al.block_id(0) * al.block_dim(0) + al.thread_id(0)
                v = x[index]
                a, b, c, d, e, f = v + 1, v + 2, v + 3, v + 4, v + 5, v + 6
                g, h, i, j, k, l = v + 7, v + 8, v + 9, v + 10, v + 11, v + 12
                for step in al.range(STEPS):
                    a, b, c, d = al.fma(a, v, v), al.fma(b, v, v), al.fma(c, v, v), al.fma(d, v, v)
                    e, f, g, h = al.fma(e, v, v), al.fma(f, v, v), al.fma(g, v, v), al.fma(h, v, v)
                    i, j, k, l = al.fma(i, v, v), al.fma(j, v, v), al.fma(k, v, v), al.fma(l, v, v)
                y[index] = a + b + c + d + e + f + g + h + i + j + k + l
            """;

    /** Each chain of {@code a = a * v + v} settles on {@code v / (1 - v)}, so their reference costs next to nothing. */
    private static final String SETTLED = "func f(N: constexpr, x: FLOAT[N]) -> FLOAT[N] { return 12 * x / (1 - x) }";

    private static final String ROW_SUMS = "func f(N: constexpr, x: f32[N, 4096]) -> f32[N] { return sum(x, axis=1) }";

    private static final int CHAIN_COUNT = 12;
    private static final long STEPS = 1024;
    private static final long BLOCK = 256;
    private static final long ROW_BYTES = 4096 * Float.BYTES;

    /** For each core or multiprocessor: enough for a call of some hundreds of microseconds. */
    private static final long CPU_BLOCKS = 8;

    private static final long GPU_BLOCKS = 32;

    private static final Contents INPUTS = new Contents.Range(0.25, 0.5);
    private static final Problem.Tolerance TOLERANCE = new Problem.Tolerance.Fixed(1e-4, 0);

    public static Probe of(Ceiling ceiling, DeviceKind kind) {
        return switch (ceiling) {
            case F32 -> arithmetic(ceiling, ElementType.F32, kind);
            case F64 -> arithmetic(ceiling, ElementType.F64, kind);
            case LEVEL_2, LEVEL_3, MEMORY -> reading(ceiling, kind);
        };
    }

    private static Probe arithmetic(Ceiling ceiling, ElementType element, DeviceKind kind) {
        long blocks = switch (kind.device()) {
            case CpuDevice _ -> CPU_BLOCKS * kind.threads();
            case GpuDevice gpu -> GPU_BLOCKS * gpu.architecture().multiprocessors();
        };
        long count = blocks * BLOCK;
        TensorType type = TensorType.of(element, count);
        Program program = new SimtProgram(
                AveFile.parse(new Source("chains.py", CHAINS.replace("FLOAT", element.toString())))
                        .specialize(
                                "chains",
                                Map.of("N", new Scalar.Int(count), "STEPS", new Scalar.Int(STEPS)),
                                Geometry.of(List.of(blocks, 1L, 1L), List.of(BLOCK, 1L, 1L))),
                Signature.ofFunction(List.of(new Signature.Parameter("x", type, Role.IN)), List.of(type)));
        Graph settled = graph(SETTLED.replace("FLOAT", element.toString()), count);
        return of(ceiling, kind, program, settled, 2.0 * CHAIN_COUNT * STEPS * (double) count);
    }

    private static Probe reading(Ceiling level, DeviceKind kind) {
        long threads = kind.device().isAccelerator() ? 1 : kind.threads();
        long rows = threads * Math.max(1, new Footprints(kind).probeBytes(level) / ROW_BYTES / threads);
        Graph sums = graph(ROW_SUMS, rows);
        return of(level, kind, new TensorProgram(sums), sums, (double) (rows * ROW_BYTES));
    }

    private static Graph graph(String source, long size) {
        return TensorFile.parse(new Source("probe.tensor", source)).specialize("f", Map.of("N", new Scalar.Int(size)));
    }

    private static Probe of(Ceiling ceiling, DeviceKind kind, Program program, Graph reference, double work) {
        String key = Keys.of("roofline", ceiling.name(), kind.key());
        Problem problem = new Problem(
                key,
                program.signature(),
                List.of(INPUTS),
                List.of(Domain.ANY),
                program.reference(reference, List.of(0), Optional.empty()),
                TOLERANCE,
                ceiling == Ceiling.MEMORY ? Cache.COLD : Cache.WARM);
        Map<String, String> everyThread = Map.of(Knobs.CPU_THREADS.name(), Integer.toString(kind.threads()));
        Code code = program.on(kind.device(), kind.threads()).emit(everyThread).code();
        return new Probe(ceiling, problem, new Candidate(key, code), work);
    }

    public Job.Measure job(Duration timeout) {
        return new Job.Measure(problem, List.of(candidate), Optional.empty(), TIME, timeout);
    }

    public double rate(Outcome.Measured measured) {
        return rate(work, measured);
    }

    /** From the fastest sample, since other work on the machine can only slow one. */
    public static double rate(double work, Outcome.Measured measured) {
        return work / new Latencies(measured).quantile(0);
    }
}
