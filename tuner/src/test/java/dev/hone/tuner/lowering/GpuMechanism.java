package dev.hone.tuner.lowering;

import com.google.common.collect.ImmutableMap;
import dev.hone.codegen.schedule.Schedule;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.SimtKernel;
import java.util.Map;
import java.util.stream.Stream;

/** For each mechanism of the GPU schedules, a program that calls for it. {@link Mechanism#fill} explains the capitals. */
public enum GpuMechanism {
    ROWS(Map.of("fuse.rows", "true"), """
            func f(x: F[B, M, 1 + N], gain: F[1 + N]) -> F[B, M, 1 + N] {
                var e = exp(x - broadcast(max(x, axis=2), 2, 1 + N))
                return e / broadcast(sum(e, axis=2), 2, 1 + N) * broadcast(broadcast(gain, 0, M), 0, B) + x
            }"""),
    LONG_ROWS(Map.of("fuse.rows", "true", "gpu.threads", "256"), """
            func f(x: T[B, S, 8 * W], gain: T[S]) -> (T[B, S, 8 * W], bool[B]) {
                var top = broadcast(broadcast(max(max(x, axis=2), axis=1), 1, S), 2, 8 * W)
                var total = broadcast(broadcast(sum(reshape(x, [B, S * 8 * W]), 1), 1, S), 2, 8 * W)
                return (x - total) * broadcast(broadcast(gain, 0, B), 2, 8 * W), any(reshape(x < top, [B, S * 8 * W]), axis=1)
            }"""),
    SPLIT(Map.of("reduce.unroll", "1", "gpu.threads", "64"), """
            func f(x: T[B, 4 * L, 1 + N]) -> (T, T[B, 1 + N]) { return sum(x), min(x, axis=1) }"""),
    SCAN_IN_PARTS(Map.of("reduce.unroll", "1"), """
            func f(x: T[B, 9 * L + N], y: T[B, 17 + M, 1 + N]) -> (T[B, 9 * L + N], T[B, 17 + M, 1 + N]) {
                return cumsum(x * x, 1), cumsum(y, 1)
            }"""),
    STRIDED_SUMS(Map.of("reduce.unroll", "2"), """
            func f(x: T[1 + M, 1 + B, 4 + N]) -> (T[4 + N, 1 + M], T) {
                return sum(transpose(x), axis=1), max(slice(x, 2, S / 4, 2 + N))
            }"""),
    TRANSPOSE(Map.of("transpose.tile", "32"), """
            func f(x: T[B, 16 + M, 16 + N], y: T[16 + N, B, 16 + M], z: H[W, 1 + S]) -> (T[16 + N, B, 16 + M], H[1 + S, W]) {
                return transpose(x, perm=[2, 0, 1]) + y, transpose(z)
            }"""),
    WINDOW(Map.of("fuse.epilogues", "true"), Mechanism.WINDOW.template),
    PIECES(Map.of(), Mechanism.PIECES.template),
    DEQUANTIZED(Map.of(), Mechanism.DEQUANTIZED.template),
    LOOKUPS(Map.of(), Mechanism.LOOKUPS.template),
    LARGE_CONTROL(Map.of(), """
            func f(x: T[3, 3000 + N], up: bool) -> T[3, 3000 + N] {
                var y = x
                for i in 1..3 {
                    if up { y = y + x } else { y[i] = y[i - 1] }
                }
                return y
            }"""),
    REPEATED_LOOP(Map.of(), """
            func f(x: T[70, 8200 + N], rows: u8[70]) -> T[8200 + N] {
                var y = x[0]
                for i in 1..70 { y = max(y - x[i], x[rows[i]]) }
                return y
            }"""),
    SINGLE_BLOCK_CONTROL(Map.of(), """
            func f(x: T[1 + S, 8 + N], n: u8) -> T[1 + S, 8 + N] {
                var y = x
                var weights: T[3] = [1, 2, 3]
                for i in 0..min(cast(n, dtype=i64), 2) + 1 {
                    y = y - broadcast(max(y, axis=1), 1, 8 + N) * weights[i]
                    if i == 1 { y[0] = min(y, axis=0) }
                }
                return y
            }"""),
    SEARCHES(Map.of("fuse.rows", "false", "reduce.unroll", "1", "gpu.threads", "64"), Mechanism.SEARCHES.template);

    /** The knobs' values that turn it on. */
    final ImmutableMap<String, String> settings;

    final String template;

    GpuMechanism(Map<String, String> settings, String template) {
        this.settings = ImmutableMap.copyOf(settings);
        this.template = template;
    }

    /** Whether the program's launches show the mechanism. */
    boolean isUsedBy(GpuScheduler scheduler, Map<String, String> configuration) {
        Schedule schedule = scheduler.schedule(configuration);
        Pipeline pipeline = scheduler.lower(schedule);
        return switch (this) {
            case ROWS, DEQUANTIZED -> pipeline.temporaries().isEmpty();
            // Only a fused row gets more threads than were asked for.
            case LONG_ROWS ->
                kernels(pipeline).anyMatch(kernel -> kernel.geometry().threads() > 256);
            // Two reductions have a second launch.
            case SPLIT, SEARCHES ->
                pipeline.launches().size() >= schedule.stages().size() + 2;
            // Each of the two scans has three launches.
            case SCAN_IN_PARTS -> pipeline.launches().size() == 6;
            // The threads of a sum combine by shuffles.
            case STRIDED_SUMS -> has(pipeline, Instruction.Call.class);
            case TRANSPOSE -> has(pipeline, Instruction.Barrier.class);
            // The flipped image, and then one launch for each window with its epilogue.
            case WINDOW -> pipeline.launches().size() == 4;
            case PIECES ->
                has(pipeline, Instruction.Fail.class) && pipeline.launches().size() > 2;
            case LOOKUPS -> has(pipeline, Instruction.Fail.class);
            // Two iterations of two arms, each with launches of its own.
            case LARGE_CONTROL -> pipeline.launches().size() > 4;
            case REPEATED_LOOP ->
                pipeline.launches().stream().distinct().count()
                        < pipeline.launches().size() / 10;
            case SINGLE_BLOCK_CONTROL -> hasLoopInOneBlock(pipeline);
        };
    }

    private static boolean has(Pipeline pipeline, Class<? extends Instruction> kind) {
        return kernels(pipeline).flatMap(SimtKernel::allInstructions).anyMatch(kind::isInstance);
    }

    /** The steps of the loop's body have barriers between them. */
    private static boolean hasLoopInOneBlock(Pipeline pipeline) {
        return kernels(pipeline)
                .filter(kernel -> kernel.geometry().blocks().max() == 1)
                .flatMap(SimtKernel::allInstructions)
                .anyMatch(each -> each instanceof Instruction.For loop
                        && loop.body().stream().anyMatch(Instruction.Barrier.class::isInstance));
    }

    private static Stream<SimtKernel> kernels(Pipeline pipeline) {
        return pipeline.launches().stream().map(Launch::kernel);
    }

    public String program(long seed) {
        return Mechanism.fill(template, seed);
    }
}
