package dev.hone.codegen.schedule.gpu.matmul;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.model.Gpu;
import dev.hone.model.TensorMap;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Settles a matmul's method from the knobs. Any answers give one that fits the GPU. Defaults suit the typical sizes,
 * and a knob is limited only by the largest.
 *
 * @param maxSharedBytes the card's limit. It shrinks tiles, but the knobs and their defaults are the architecture's
 */
public record MatmulPlanner(
        MatmulOperands operands, Gpu gpu, long maxSharedBytes, boolean warpgroups, Choices choices) {
    /** The tiles that may be the default, as rows and columns, with the most reuse first. */
    private static final List<List<Long>> TILES =
            List.of(List.of(128L, 256L), List.of(128L, 128L), List.of(64L, 128L), List.of(64L, 64L));

    /** Up to this many rows or columns, streaming is on offer. */
    private static final long SKINNY = 16;
    /** The threads that keep a multiprocessor's share of the memory busy. */
    private static final long BUSY_THREADS = 1024;

    private static final long MAX_PARTIAL_SUMS = 1 << 25;

    /** Four slots of the largest 16-bit tiles that are 64 long in K. With less shared memory, the default is 32. */
    private static final long DEEP_RING_BYTES = 4 * (128 + 256) * 64 * 2;

    public static StageKernels choose(Stage.Matmul matmul, GpuOptions options) {
        MatmulOperands operands = MatmulOperands.of(matmul, options.storage());
        Choices choices = options.choices().forMatmul(matmul);
        MatmulPlanner planner =
                new MatmulPlanner(operands, options.gpu(), options.maxSharedBytes(), options.warpgroups(), choices);
        long thin = Math.min(matmul.rows().typical(), matmul.columns().typical());
        return thin <= SKINNY
                        && choices.flag(Knobs.STREAM, thin <= (operands.half().isPresent() ? 4 : 8))
                ? planner.streaming()
                : planner.tiling();
    }

    private MatmulMethod tiling() {
        MatmulUnit scalar = MatmulUnit.scalar(matmul().left().type());
        MatmulUnit likely =
                operands.half().map(half -> MatmulUnit.matrix(gpu, half)).orElse(scalar);
        MatmulUnit unit = likely.equals(scalar) || choices.flag(Knobs.MATRIX_CORES, true) ? likely : scalar;
        if (!unit.equals(scalar) && suitsWarpgroups() && choices.flag(Knobs.WGMMA, false)) {
            return warpgroupTiling(new MatmulUnit(MatmulUnit.Kind.WGMMA, unit.element()));
        }
        TileShape shape = shape(likely.kind() != MatmulUnit.Kind.SCALAR, unit.minK());
        boolean asynchronous = isAsynchronous(likely);
        long stages = asynchronous ? Math.max(2, choices.count(Knobs.STAGES, 8, 3, 4, 2, 5)) : 2;
        return tiling(unit, shape, stages, asynchronous, !unit.equals(scalar) && choices.flag(Knobs.SWIZZLE, true));
    }

    private boolean isAsynchronous(MatmulUnit unit) {
        return gpu.has(Gpu.Feature.ASYNC_COPY)
                && (operands.left().isCopiable(unit) || operands.right().isCopiable(unit))
                && choices.flag(Knobs.ASYNC, true);
    }

    private Tiling tiling(MatmulUnit unit, TileShape shape, long stages, boolean asynchronous, boolean swizzled) {
        long blocks = blocks(shape.rows(), shape.columns());
        boolean large = blocks(64, 64) > 4L * gpu.multiprocessors();
        long split = Math.min(2L * gpu.multiprocessors() / blocks, matmul().k().typical() / 256);
        return new Tiling(
                        gpu,
                        maxSharedBytes,
                        operands,
                        unit,
                        shape,
                        stages,
                        asynchronous,
                        swizzled,
                        large ? choices.count(Knobs.TILE_GROUP, 64, 8, 16, 4, 1) : 1,
                        large ? 1 : split(Knobs.TILE_SPLIT, 2 * blocks > gpu.multiprocessors() ? 1 : split))
                .fitted();
    }

    /**
     * Their tiles are always 64 long in K, which takes too many accesses unless they are wide. And their sums cannot be
     * read while products are under way, as a blocked sum would need.
     */
    private boolean suitsWarpgroups() {
        return warpgroups
                && Math.min(operands.left().width(), operands.right().width()) >= 4
                && matmul().k().max() <= 16 * TiledMatmulKernel.MAX_UNCUT_STEPS;
    }

    private MatmulMethod warpgroupTiling(MatmulUnit unit) {
        List<Long> tile = defaultTile(true);
        long rows = size(Knobs.TILE_ROWS, matmul().rows().max(), TensorMap.PANEL, 128, tile.getFirst(), 128, 64);
        long columns =
                size(Knobs.TILE_COLUMNS, matmul().columns().max(), TensorMap.PANEL, 256, tile.getLast(), 128, 256, 64);
        TileShape shape = new TileShape(rows, columns, TensorMap.PANEL, WarpMatmul.STRIP, columns);
        Optional<TmaOperand> left = TmaOperand.of(operands.left(), matmul().k(), unit.element());
        Optional<TmaOperand> right = TmaOperand.of(operands.right(), matmul().k(), unit.element());
        boolean asynchronous = isAsynchronous(unit);
        long stages = asynchronous ? Math.max(2, choices.count(Knobs.STAGES, 8, 4, 3, 5, 6)) : 2;
        Tiling tiling = tiling(unit, shape, stages, asynchronous, true);
        if (!asynchronous
                || left.isEmpty()
                || right.isEmpty()
                || !TmaTiling.fits(tiling)
                || !choices.flag(Knobs.TMA, true)) {
            return tiling;
        }
        boolean multicasts = matmul().rows().max() > TensorMap.PANEL && choices.flag(Knobs.MULTICAST, false);
        long multiprocessors = gpu.multiprocessors();
        long blocks = choices.count(
                Knobs.TMA_BLOCKS, TmaTiling.MAX_BLOCKS, multiprocessors, 2 * multiprocessors, TmaTiling.MAX_BLOCKS);
        return new TmaTiling(tiling, left.get(), right.get(), blocks, multicasts ? 2 : 1);
    }

    /**
     * The default is the largest tile that leaves few multiprocessors idle. Scalar cores are bound by their arithmetic,
     * and gain more from a second block on each multiprocessor than from the widest tile.
     */
    private List<Long> defaultTile(boolean matrix) {
        List<Long> tile = TILES.stream()
                .skip(matrix ? 0 : 1)
                .filter(each -> 10 * blocks(each.getFirst(), each.getLast()) >= 9L * gpu.multiprocessors())
                .findFirst()
                .orElse(TILES.getLast());
        return List.of(
                Math.min(tile.getFirst(), covering(matmul().rows().typical(), WarpMatmul.STRIP)),
                Math.min(tile.getLast(), covering(matmul().columns().typical(), WarpMatmul.STRIP)));
    }

    private TileShape shape(boolean matrix, long minK) {
        List<Long> tile = defaultTile(matrix);
        long height = tile.getFirst();
        long width = tile.getLast();
        boolean full = height * width >= 128 * 128
                && height * width * blocks(height, width) >= 128 * 224L * gpu.multiprocessors();
        long k = !matrix ? (full ? 8 : 16) : gpu.sharedBytes() >= DEEP_RING_BYTES ? 64 : 32;
        return new TileShape(
                size(Knobs.TILE_ROWS, matmul().rows().max(), WarpMatmul.STRIP, 256, height, 128, 64, 256, 32),
                size(Knobs.TILE_COLUMNS, matmul().columns().max(), WarpMatmul.STRIP, 256, width, 128, 64, 256, 32),
                Math.max(minK, size(Knobs.TILE_K, matmul().k().max(), 4, 128, k, 2 * k, k / 2)),
                size(
                        Knobs.WARP_ROWS,
                        matmul().rows().max(),
                        WarpMatmul.STRIP,
                        128,
                        full ? 64 : Math.min(32, height / 2),
                        64,
                        32,
                        16),
                size(
                        Knobs.WARP_COLUMNS,
                        matmul().columns().max(),
                        WarpMatmul.STRIP,
                        128,
                        width > 64 ? 64 : 32,
                        64,
                        32,
                        128));
    }

    /** A power of two within limits, and no larger than it takes to cover an extent. */
    private long size(Knob.Count knob, long extent, long min, long max, long... options) {
        long[] large =
                Arrays.stream(options).map(option -> Math.max(option, min)).toArray();
        return Math.max(min, Long.highestOneBit(choices.count(knob, Math.min(max, covering(extent, min)), large)));
    }

    private long blocks(long rows, long columns) {
        return matmul().batches().typical()
                * Math.ceilDiv(matmul().rows().typical(), rows)
                * Math.ceilDiv(matmul().columns().typical(), columns);
    }

    /** By default, K is shared among just enough threads to keep the memory busy. */
    private SkinnyMatmul streaming() {
        SkinnyMatmul alone = SkinnyMatmul.of(operands);
        long runs = matmul().k().typical() / alone.run();
        long maxRuns = matmul().k().max() / alone.run();
        long patches = alone.patches().typical();
        long wanted = Math.ceilDiv(BUSY_THREADS * gpu.multiprocessors(), patches);
        // A warp should read along the memory, whether that takes lanes or patches.
        long coalesced = alone.hasAdjacentLanes()
                ? Math.max(wanted, gpu.warp())
                : Math.min(wanted, SkinnyMatmul.THREADS / Math.min(gpu.warp(), covering(patches, 1)));
        long likely = Long.highestOneBit(Math.clamp(Math.min(coalesced, runs / 2), 1, SkinnyMatmul.THREADS));
        long lanes = size(
                Knobs.STREAM_LANES,
                maxRuns,
                1,
                SkinnyMatmul.THREADS,
                likely,
                2 * likely,
                likely / 2,
                4 * likely,
                likely / 4);
        long loads =
                Math.max(1, 8 / (alone.hasAdjacentLanes() ? Math.max(alone.rows(), alone.columns()) : alone.run()));
        long unroll = choices.count(
                Knobs.STREAM_UNROLL, Math.min(8, Math.ceilDiv(maxRuns, lanes)), Math.min(loads, 4), 1, 2, 4, 8);
        return alone.with(unroll, lanes, split(Knobs.STREAM_SPLIT, Math.min(wanted / likely, runs / (4 * likely))));
    }

    private long split(Knob.Count knob, long wanted) {
        long max = Math.clamp(
                Math.min(
                        matmul().k().max() / 16,
                        MAX_PARTIAL_SUMS / matmul().results().max()),
                1,
                256);
        long likely = Long.highestOneBit(Math.clamp(wanted, 1, max));
        return choices.count(knob, max, likely, 2 * likely, likely / 2, 4 * likely, 1);
    }

    private static long covering(long extent, long min) {
        return Math.max(min, LongMath.ceilingPowerOfTwo(extent));
    }

    private Stage.Matmul matmul() {
        return operands.matmul();
    }
}
