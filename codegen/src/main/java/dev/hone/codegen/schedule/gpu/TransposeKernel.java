package dev.hone.codegen.schedule.gpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/**
 * An element-wise stage that reads across the direction in which it writes. Each block turns a tile in shared memory, so
 * that both its loads and its stores are contiguous.
 *
 * <pre>
 * for i, j: y[i, j] = f(x[j, i])   to   tile[j, i..i + 4] = x[j, i..i + 4]; barrier
 *                                       y[i, j..j + 4] = f(tile[j..j + 4, i])
 * </pre>
 *
 * @param across the loop along which the {@code turned} loads are contiguous
 * @param height of a tile, along that loop
 * @param width of a tile, along the last loop
 */
record TransposeKernel(LoopNest nest, int across, List<Load> turned, int height, int width, int threads)
        implements StageKernels {
    private static final int MAX_TURNED = 4;

    /** A smaller matrix lies in a few cache lines, and is read as it is. */
    private static final long SMALLEST_MATRIX = 256;

    private static final int LARGE_TILE = 64;
    private static final int SMALL_TILE = 32;

    /** Roughly, in instructions. */
    private static final int MAX_UNROLLED_COST = 2048;

    static Optional<StageKernels> choose(LoopNest nest, GpuOptions options) {
        long last = nest.extents().getLast().typical();
        return IntStream.range(0, nest.innermost())
                .filter(loop -> options.spreads()
                        && !turned(nest, loop).isEmpty()
                        && nest.extents().get(loop).typical() * last >= SMALLEST_MATRIX)
                .boxed()
                .max(Comparator.comparingLong(loop -> turned(nest, loop).stream()
                        .mapToLong(load -> load.source().type().elements().typical())
                        .sum()))
                .map(across -> choose(nest, across, options));
    }

    private static List<Load> turned(LoopNest nest, int across) {
        return nest.formula()
                .loads()
                .filter(load -> load.isStrided()
                        && load.stride(nest.innermost()).typical() > 1
                        && load.stride(across).is(1))
                .distinct()
                .limit(MAX_TURNED)
                .toList();
    }

    private static TransposeKernel choose(LoopNest nest, int across, GpuOptions options) {
        int threads = options.threads();
        TransposeKernel large = tiled(nest, across, LARGE_TILE, threads);
        long blocks = large.blocks().typical();
        boolean fills = blocks >= 2L * options.gpu().multiprocessors()
                && 4 * nest.points().typical() >= 3 * blocks * large.height * large.width;
        long side = Long.highestOneBit(options.choices()
                .count(Knobs.TRANSPOSE_TILE, LARGE_TILE, fills ? LARGE_TILE : SMALL_TILE, SMALL_TILE, LARGE_TILE));
        TransposeKernel kernel = tiled(nest, across, side, threads);
        while (kernel.turned.stream().mapToLong(kernel::tileBytes).sum() > Gpu.MIN_SHARED_BYTES) {
            side /= 2;
            kernel = tiled(nest, across, side, threads);
        }
        return kernel;
    }

    /** A tile that a narrow matrix cuts short grows the other way. */
    private static TransposeKernel tiled(LoopNest nest, int across, long side, int threads) {
        long tall = LongMath.ceilingPowerOfTwo(nest.extents().get(across).typical());
        long width = Math.min(
                side * side / Math.min(side, tall),
                LongMath.ceilingPowerOfTwo(nest.extents().getLast().typical()));
        return new TransposeKernel(
                nest, across, turned(nest, across), (int) Math.min(side * side / width, tall), (int) width, threads);
    }

    @Override
    public void emit(GpuStageContext context) {
        int last = nest.innermost();
        int readLanes = new VectorWidths()
                .reading(context, turned.stream(), across)
                .dividing(nest.extents().get(across))
                .atMost(height)
                .lanes();
        int writtenLanes = new VectorWidths()
                .reading(context, nest.formula().loads(), last)
                .accessing(context.output(), nest.output(), last)
                .dividing(nest.extents().getLast())
                .atMost(width)
                .lanes();
        int area = height * width;
        int share = Integer.highestOneBit(
                Math.clamp(MAX_UNROLLED_COST / nest.formula().cost(), area / Gpu.MAX_THREADS + 1, 32));
        int used = Math.min(Math.max(threads, area / share), area / Math.max(readLanes, writtenLanes));
        context.launch(blocks(), used, (kernel, block) -> {
            List<Term> corner = Indices.unflatten(kernel, block, tiles());
            corner.set(across, kernel.let(Indices.product(corner.get(across), height)));
            corner.set(last, kernel.let(Indices.product(corner.get(last), width)));
            Map<Load, Memory> tiles = new LinkedHashMap<>();
            turned.forEach(load -> tiles.put(load, kernel.shared("tile", tileBytes(load))));
            fill(context, kernel, corner, tiles, new Tile(width, height, readLanes, used));
            kernel.barrier();
            drain(context, kernel, corner, tiles, new Tile(height, width, writtenLanes, used));
        });
    }

    private void fill(
            GpuStageContext context, KernelBuilder kernel, List<Term> corner, Map<Load, Memory> tiles, Tile tile) {
        List<Tile.Position> spots = tile.spots(kernel);
        tiles.forEach((load, memory) -> {
            GlobalBuffer source = context.buffer(load.source());
            List<List<Term>> values = spots.stream()
                    .map(spot -> context.formulas(kernel)
                            .load(load, chunk(corner, spot.column(), spot.row(), across, tile.lanes())))
                    .toList();
            for (int index = 0; index < spots.size(); index++) {
                Tile.Position spot = spots.get(index);
                for (int lane = 0; lane < tile.lanes(); lane++) {
                    kernel.store(
                            cell(load, memory, spot.column().plus(lane), spot.row()),
                            List.of(Functions.encode(values.get(index).get(lane), source.stored())));
                }
            }
        });
    }

    private void drain(
            GpuStageContext context, KernelBuilder kernel, List<Term> corner, Map<Load, Memory> tiles, Tile tile) {
        int last = nest.innermost();
        Formulas formulas = context.formulas(kernel);
        for (Tile.Position spot : tile.spots(kernel)) {
            Map<Formula.Term, List<Term>> given = new HashMap<>();
            tiles.forEach((load, memory) -> given.put(
                    load,
                    IntStream.range(0, tile.lanes())
                            .mapToObj(lane ->
                                    cell(load, memory, spot.row(), spot.column().plus(lane)))
                            .map(cell -> Functions.decode(kernel.load(
                                            cell, context.buffer(load.source()).stored(), 1)
                                    .getFirst()))
                            .toList()));
            Chunk chunk = chunk(corner, spot.row(), spot.column(), last, tile.lanes());
            List<Term> values = formulas.evaluate(nest.formula(), chunk, given);
            kernel.when(
                    KernelBuilder.both(isInside(corner, across, spot.row()), isInside(corner, last, spot.column())),
                    () -> formulas.store(context.output(), nest.output(), chunk, values));
        }
    }

    /** Past an edge of the matrix, it is the nearest chunk inside. */
    private Chunk chunk(List<Term> corner, Term down, Term along, int loop, int lanes) {
        List<Term> counters = new ArrayList<>(corner);
        BiConsumer<Integer, Term> move = (moved, distance) -> {
            Term counter = Indices.sum(corner.get(moved), distance);
            Extent extent = nest.extents().get(moved);
            counters.set(
                    moved,
                    covered(moved).equals(extent)
                            ? counter
                            : Indices.clamped(counter, extent.minus(moved == loop ? lanes - 1 : 0), covered(moved)));
        };
        move.accept(across, down);
        move.accept(nest.innermost(), along);
        return new Chunk(counters, loop, lanes);
    }

    private Term isInside(List<Term> corner, int loop, Term distance) {
        return Indices.isBelow(
                Indices.sum(corner.get(loop), distance), nest.extents().get(loop), covered(loop));
    }

    private Address cell(Load load, Memory tile, Term down, Term along) {
        return new Address(
                tile, Indices.product(Indices.sum(Indices.product(along, height + 1L), down), cellBytes(load)));
    }

    private long tileBytes(Load load) {
        return (height + 1L) * width * cellBytes(load);
    }

    /** A narrow element has a bank to itself. */
    private static int cellBytes(Load load) {
        return Math.max(Integer.BYTES, load.type().bytes());
    }

    private long side(int loop) {
        return loop == across ? height : loop == nest.innermost() ? width : 1;
    }

    /** How far the tiles reach along a loop. */
    private Extent covered(int loop) {
        return tiles().get(loop).times(side(loop));
    }

    private List<Extent> tiles() {
        return IntStream.range(0, nest.extents().size())
                .mapToObj(loop -> nest.extents().get(loop).ceilDiv(side(loop)))
                .toList();
    }

    private Extent blocks() {
        return Extent.product(tiles());
    }
}
