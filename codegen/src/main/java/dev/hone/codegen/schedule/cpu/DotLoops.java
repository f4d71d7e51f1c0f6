package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.RunPattern;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.schedule.Choices;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A matmul as dot products, with vectors along K. That suits a result with few rows or columns whose operands
 * both lie in order along K, as in a matrix times a vector, or a vector times a transposed matrix.
 *
 * @param tile its "vectors" are columns
 * @param steps the vectors of K that a tile takes at once, at the least
 * @param prefetch how many bytes ahead the larger operand is fetched, or 0
 */
record DotLoops(Stage.Matmul matmul, int lanes, RegisterTile tile, int steps, long prefetch, ThreadGrid grid)
        implements StageLoops {
    private static final int MAX_NARROW = 32;
    private static final int MIN_K = 8;
    /** The usual number of quantised weights that share a scale. */
    private static final int BLOCK = 32;

    static boolean suits(Stage.Matmul matmul) {
        int k = matmul.batch().size();
        return matmul.k().typical() >= MIN_K
                && Math.min(matmul.rows().typical(), matmul.columns().typical()) <= MAX_NARROW
                && RunPattern.isDense(matmul.left(), k + 1, RunPattern.USUAL_LENGTH)
                && RunPattern.isDense(matmul.right(), k, RunPattern.USUAL_LENGTH);
    }

    /** Outer products would leave lanes empty, or spend longer packing than multiplying. */
    static boolean isLikelyFaster(Stage.Matmul matmul, CpuOptions cpu) {
        int lanes = cpu.lanes(matmul.left().type(), Integer.MAX_VALUE);
        return matmul.k().typical() >= 2L * lanes
                && Math.min(matmul.rows().typical(), matmul.columns().typical()) <= lanes / 2;
    }

    static DotLoops choose(Stage.Matmul matmul, CpuOptions cpu, Choices choices) {
        int lanes = cpu.lanes(matmul.left().type(), matmul.k().max());
        long m = matmul.rows().typical();
        long k = matmul.k().typical();
        long n = matmul.columns().typical();
        RegisterTile tile = RegisterTile.forDots(matmul, cpu, choices);
        ThreadGrid.Limits limits = new ThreadGrid.Limits(
                Math.ceilDiv(m, tile.rows()), Math.ceilDiv(n, tile.vectors()), Math.max(1, k / (16L * lanes)));
        long larger = Math.max(m, n) * k * matmul.left().type().bytes();
        return new DotLoops(
                matmul,
                lanes,
                tile,
                steps(matmul, lanes, tile, cpu),
                cpu.prefetch(larger),
                ThreadGrid.choose(matmul, limits, false, lanes, cpu, choices));
    }

    /** Within a whole block of weights, vectors share their loads and have constant shifts. Sums get half the registers. */
    private static int steps(Stage.Matmul matmul, int lanes, RegisterTile tile, CpuOptions cpu) {
        int room = cpu.device().vectorRegisters() / 2 / (tile.rows() * tile.vectors());
        return AlignedVectors.decodes(matmul) ? Math.max(1, Integer.highestOneBit(Math.min(BLOCK / lanes, room))) : 1;
    }

    private PartialResults partials() {
        boolean needed = grid.splitsK() || matmul.epilogue().isPresent();
        return new PartialResults(
                ScalarOp.ADD, matmul.left().type(), matmul.results(), needed ? grid.kParts() : Extent.ZERO, 0);
    }

    @Override
    public Extent parts() {
        return grid.parts();
    }

    @Override
    public long workspaceBytes() {
        return partials().end();
    }

    /** The larger operand is read once, and the smaller stays in a cache. */
    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        ThreadGrid.Place place = grid.place(context, share);
        Buffer sums = partials().copies().max() > 0
                ? partials().copy(context, place.kParts().part())
                : context.output();
        WorkShare.Range batches = place.batches().of(matmul.batches());
        Consumer<BiConsumer<Ssa, Integer>> eachRow = tiles(matmul.rows(), tile.rows(), place.rows(), isTall());
        Consumer<BiConsumer<Ssa, Integer>> eachColumn =
                tiles(matmul.columns(), tile.vectors(), place.columns(), !isTall());
        batches.each(ir, 1, index -> {
            Tiles tiles = new Tiles(context, context.unflatten(index, matmul.batch()), place.kParts(), sums);
            if (isTall()) {
                eachRow.accept(
                        (row, height) -> eachColumn.accept((column, width) -> tiles.emit(row, height, column, width)));
            } else {
                eachColumn.accept(
                        (column, width) -> eachRow.accept((row, height) -> tiles.emit(row, height, column, width)));
            }
        });
    }

    /** Whether the left operand is the larger. */
    private boolean isTall() {
        return matmul.rows().typical() > matmul.columns().typical();
    }

    /**
     * Returns what emits a body for a thread's tiles along an axis, with each one's start and length. What a ranged size
     * leaves over along the longer axis goes one line at a time, so that the lengths of both do not multiply the code.
     */
    private static Consumer<BiConsumer<Ssa, Integer>> tiles(
            Extent size, int length, WorkShare share, boolean isLonger) {
        Ir ir = share.ir();
        if (isLonger && EvenAxis.isEven(size, length)) {
            WorkShare.Range own = share.of(size);
            Ssa end = own.wholeEnd(ir, length);
            return body -> {
                ir.loop(own.from(), end, length, first -> body.accept(first, length));
                ir.loop(end, own.to(), 1, first -> body.accept(first, 1));
            };
        }
        EvenAxis axis = new EvenAxis(size, share.parts(), size.max(), length);
        WorkShare.Range own = axis.own(share);
        return body -> axis.tiles(ir, own, at -> axis.withLength(ir, at, count -> body.accept(at.first(), count)));
    }

    @Override
    public void emitFinish(CpuStageContext context) {
        if (partials().copies().max() > 0) {
            partials()
                    .finish(
                            context,
                            matmul.resultExtents(),
                            (int) Math.min(
                                    lanes, Long.highestOneBit(matmul.columns().max())),
                            matmul.epilogue());
        }
    }

    private final class Tiles {
        private final CpuStageContext context;
        private final Ir ir;
        private final List<Ssa> batch;
        private final WorkShare k;
        private final Buffer sums;
        private final AlignedVectors left;
        /** Over the loops [batch..., columns, K]. */
        private final AlignedVectors right;

        Tiles(CpuStageContext context, List<Ssa> batch, WorkShare k, Buffer sums) {
            this.context = context;
            this.batch = batch;
            this.k = k;
            this.sums = sums;
            ir = context.ir();
            left = new AlignedVectors(matmul.left(), batch.size() + 1, lanes);
            right = new AlignedVectors(matmul.transposedRight(), batch.size() + 1, lanes);
        }

        void emit(Ssa row, int height, Ssa column, int width) {
            int count = height * width;
            // A small tile takes several steps at once, each into sums of its own.
            int unroll = Math.max(steps, 4 / count);
            Ssa zero = context.arithmetic().constant(matmul.right().type(), lanes, 0);
            List<Ssa> totals = new VectorLoops(List.of(matmul.k()), lanes, unroll)
                    .reduce(
                            context,
                            k,
                            ScalarOp.ADD,
                            matmul.right().type(),
                            Collections.nCopies(unroll * count, zero),
                            (chunks, before) -> {
                                List<Ssa> after = new ArrayList<>(before);
                                int next = 0;
                                for (CpuStageContext.Chunk chunk : chunks) {
                                    List<Ssa> columns = lines(right, column, width, chunk, !isTall());
                                    for (Ssa first : lines(left, row, height, chunk, isTall())) {
                                        for (Ssa second : columns) {
                                            after.set(next, ir.multiplyAdd(first, second, before.get(next)));
                                            next++;
                                        }
                                    }
                                }
                                return after;
                            });
            Pointer corner = context.address(sums, matmul.output(), Stage.Matmul.loops(batch, row, column));
            for (int index = 0; index < count; index++) {
                Ssa total = totals.get(index);
                for (int step = 1; step < unroll; step++) {
                    total = ir.add(total, totals.get(step * count + index));
                }
                corner.plus(matmul.columns().times(index / width).plus(index % width))
                        .store(ir.reduceLanes("add", total));
            }
        }

        private List<Ssa> lines(
                AlignedVectors operand, Ssa first, int count, CpuStageContext.Chunk along, boolean isLarger) {
            List<Ssa> lines = new ArrayList<>();
            for (int line = 0; line < count; line++) {
                CpuStageContext.Chunk chunk = along.at(Stage.Matmul.loops(
                        batch, ir.add(first, line), along.counters().getFirst()));
                context.prefetch(operand.formula(), chunk, isLarger ? prefetch : 0);
                Ssa value = operand.evaluate(context, chunk);
                lines.add(context.masked(chunk, value, ir.constant(value.type(), 0)));
            }
            return lines;
        }
    }
}
