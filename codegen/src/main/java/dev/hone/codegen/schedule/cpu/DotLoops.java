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
        int k = Extent.fixed(matmul.batch()).size();
        return matmul.k().fixed() >= MIN_K
                && Math.min(matmul.rows().fixed(), matmul.columns().fixed()) <= MAX_NARROW
                && RunPattern.isDense(matmul.left(), k + 1, RunPattern.USUAL_LENGTH)
                && RunPattern.isDense(matmul.right(), k, RunPattern.USUAL_LENGTH);
    }

    /** Outer products would leave lanes empty, or spend longer packing than multiplying. */
    static boolean isLikelyFaster(Stage.Matmul matmul, CpuOptions cpu) {
        int lanes = cpu.lanes(matmul.left().type(), Integer.MAX_VALUE);
        return matmul.k().fixed() >= 2L * lanes
                && Math.min(matmul.rows().fixed(), matmul.columns().fixed()) <= lanes / 2;
    }

    static DotLoops choose(Stage.Matmul matmul, CpuOptions cpu, Choices choices) {
        int lanes = cpu.lanes(matmul.left().type(), matmul.k().fixed());
        RegisterTile tile = RegisterTile.forDots(matmul, cpu, choices);
        ThreadGrid limits = new ThreadGrid(
                matmul.batches().fixed(),
                Math.ceilDiv(matmul.rows().fixed(), tile.rows()),
                Math.ceilDiv(matmul.columns().fixed(), tile.vectors()),
                Math.max(1, matmul.k().fixed() / (16L * lanes)));
        long larger = Math.max(matmul.rows().fixed(), matmul.columns().fixed())
                * matmul.k().fixed()
                * matmul.left().type().bytes();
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
        boolean needed = grid.kParts() > 1 || matmul.epilogue().isPresent();
        return new PartialResults(
                ScalarOp.ADD, matmul.left().type(), matmul.results(), Extent.of(needed ? grid.kParts() : 0), 0);
    }

    @Override
    public Extent parts() {
        return Extent.of(grid.parts());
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
        WorkShare.Range ownRows = place.rows().of(matmul.rows(), tile.rows());
        WorkShare.Range ownColumns = place.columns().of(matmul.columns(), tile.vectors());
        Consumer<BiConsumer<Ssa, Extent>> eachRow =
                body -> new TiledAxis(matmul.rows(), tile.rows()).each(ir, ownRows, body);
        Consumer<BiConsumer<Ssa, Extent>> eachColumn =
                body -> new TiledAxis(matmul.columns(), tile.vectors()).each(ir, ownColumns, body);
        batches.each(ir, 1, index -> {
            Tiles tiles = new Tiles(context, context.unflatten(index, matmul.batch()), place.kParts(), sums);
            if (matmul.rows().fixed() > matmul.columns().fixed()) {
                eachRow.accept((row, height) -> eachColumn.accept(
                        (column, width) -> tiles.emit(row, (int) height.fixed(), column, (int) width.fixed())));
            } else {
                eachColumn.accept((column, width) -> eachRow.accept(
                        (row, height) -> tiles.emit(row, (int) height.fixed(), column, (int) width.fixed())));
            }
        });
    }

    @Override
    public void emitFinish(CpuStageContext context) {
        if (partials().copies().max() > 0) {
            partials()
                    .finish(
                            context,
                            matmul.resultExtents(),
                            (int) Math.min(
                                    lanes, Long.highestOneBit(matmul.columns().fixed())),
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
                                    List<Ssa> columns = lines(
                                            right,
                                            column,
                                            width,
                                            chunk,
                                            matmul.rows().fixed()
                                                    <= matmul.columns().fixed());
                                    for (Ssa first : lines(
                                            left,
                                            row,
                                            height,
                                            chunk,
                                            matmul.rows().fixed()
                                                    > matmul.columns().fixed())) {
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
                corner.plus(index / width * matmul.columns().fixed() + index % width)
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
