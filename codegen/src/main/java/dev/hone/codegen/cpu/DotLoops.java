package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Formula;
import dev.hone.codegen.fusion.Layout;
import dev.hone.codegen.fusion.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Pointwise;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A matmul as dot products, with vectors along the depth. That suits a result with few rows or columns whose operands
 * both lie in order along the depth, as in a matrix times a vector, or a vector times a transposed matrix.
 *
 * @param tile its "vectors" are columns
 * @param prefetch how many bytes ahead the larger operand is fetched, or 0
 */
record DotLoops(Stage.Product product, int lanes, RegisterTile tile, long prefetch, Grid grid) implements StageLoops {
    private static final int MOST_NARROW = 32;
    private static final int LEAST_DEPTH = 8;

    static boolean suits(Stage.Product product) {
        int depth = product.batch().size();
        return product.patches().isEmpty()
                && product.depth() >= LEAST_DEPTH
                && Math.min(product.rows(), product.columns()) <= MOST_NARROW
                && product.left().isContiguousAlong(depth + 1)
                && product.right().isContiguousAlong(depth);
    }

    /** Outer products would leave lanes empty, or spend longer packing than multiplying. */
    static boolean isLikelyFaster(Stage.Product product, Cpu cpu) {
        int lanes = cpu.lanes(product.left().type(), Integer.MAX_VALUE);
        return product.depth() >= 2L * lanes && Math.min(product.rows(), product.columns()) <= lanes / 2;
    }

    static DotLoops choose(Stage.Product product, Cpu cpu, Choices choices) {
        int lanes = cpu.lanes(product.left().type(), product.depth());
        RegisterTile tile = RegisterTile.forDots(product, cpu, choices);
        Grid limits = new Grid(
                product.batches(),
                Math.ceilDiv(product.rows(), tile.rows()),
                Math.ceilDiv(product.columns(), tile.vectors()),
                Math.max(1, product.depth() / (16L * lanes)));
        long larger = Math.max(product.rows(), product.columns())
                * product.depth()
                * product.left().type().bytes();
        return new DotLoops(
                product, lanes, tile, cpu.prefetch(larger), Grid.choose(product, limits, false, lanes, cpu, choices));
    }

    private Partials partials() {
        boolean needed = grid.depths() > 1 || product.epilogue().isPresent();
        return new Partials(Pointwise.ADD, product.left().type(), product.results(), needed ? grid.depths() : 0, 0);
    }

    @Override
    public int parts() {
        return grid.parts();
    }

    @Override
    public long workspaceBytes() {
        return partials().end();
    }

    /** The larger operand is read once, and the smaller stays in a cache. */
    @Override
    public void emitPart(StageFrame frame, Share share) {
        Ir ir = frame.ir();
        Grid.Place place = grid.place(frame, share);
        Buffer sums =
                partials().copies() > 0 ? partials().copy(frame, place.depths().part()) : frame.output();
        Share.Range batches = place.batches().of(product.batches());
        Share.Range ownRows = place.rows().of(product.rows(), tile.rows());
        Share.Range ownColumns = place.columns().of(product.columns(), tile.vectors());
        Axis rows = new Axis(product.rows(), tile.rows());
        Axis columns = new Axis(product.columns(), tile.vectors());
        ir.loop(batches.from(), batches.to(), 1, index -> {
            Tiles tiles = new Tiles(frame, frame.unflatten(index, product.batch()), place.depths(), sums);
            if (product.rows() > product.columns()) {
                rows.each(
                        ir,
                        ownRows,
                        (row, height) -> columns.each(
                                ir, ownColumns, (column, width) -> tiles.emit(row, height, column, width)));
            } else {
                columns.each(
                        ir,
                        ownColumns,
                        (column, width) ->
                                rows.each(ir, ownRows, (row, height) -> tiles.emit(row, height, column, width)));
            }
        });
    }

    @Override
    public void emitFinish(StageFrame frame) {
        if (partials().copies() > 0) {
            partials()
                    .finish(
                            frame,
                            product.resultExtents(),
                            (int) Math.min(lanes, Long.highestOneBit(product.columns())),
                            product.epilogue());
        }
    }

    private final class Tiles {
        private final StageFrame frame;
        private final Ir ir;
        private final List<Ssa> batch;
        private final Share depth;
        private final Buffer sums;
        /** Over the loops [batch..., columns, depth]. */
        private final Formula right;

        Tiles(StageFrame frame, List<Ssa> batch, Share depth, Buffer sums) {
            this.frame = frame;
            this.batch = batch;
            this.depth = depth;
            this.sums = sums;
            ir = frame.ir();
            List<Integer> loops =
                    new ArrayList<>(IntStream.range(0, batch.size() + 2).boxed().toList());
            Collections.swap(loops, batch.size(), batch.size() + 1);
            right = product.right().keeping(loops);
        }

        void emit(Ssa row, int height, Ssa column, int width) {
            int count = height * width;
            // A small tile takes several steps at once, each into sums of its own.
            int unroll = Math.max(1, 4 / count);
            Ssa zero = frame.arithmetic().constant(right.type(), lanes, 0);
            List<Ssa> totals = new Sweep(List.of(product.depth()), lanes, unroll)
                    .reduce(
                            frame,
                            depth,
                            Pointwise.ADD,
                            right.type(),
                            Collections.nCopies(unroll * count, zero),
                            (chunks, before) -> {
                                List<Ssa> after = new ArrayList<>(before);
                                int next = 0;
                                for (StageFrame.Chunk chunk : chunks) {
                                    List<Ssa> columns =
                                            lines(right, column, width, chunk, product.rows() <= product.columns());
                                    for (Ssa first : lines(
                                            product.left(), row, height, chunk, product.rows() > product.columns())) {
                                        for (Ssa second : columns) {
                                            after.set(next, ir.multiplyAdd(first, second, before.get(next)));
                                            next++;
                                        }
                                    }
                                }
                                return after;
                            });
            Pointer corner = frame.address(sums, Layout.rowMajor(product.resultExtents(), 1), counters(row, column));
            for (int index = 0; index < count; index++) {
                Ssa total = totals.get(index);
                for (int step = 1; step < unroll; step++) {
                    total = ir.add(total, totals.get(step * count + index));
                }
                corner.plus(index / width * product.columns() + index % width).store(ir.reduceLanes("add", total));
            }
        }

        private List<Ssa> lines(Formula operand, Ssa first, int count, StageFrame.Chunk along, boolean isLarger) {
            return IntStream.range(0, count)
                    .mapToObj(line -> {
                        StageFrame.Chunk chunk = new StageFrame.Chunk(
                                counters(ir.add(first, line), along.counters().getFirst()), lanes, along.active());
                        frame.prefetch(operand, chunk, isLarger ? prefetch : 0);
                        Ssa value = frame.evaluate(operand, chunk);
                        return chunk.active() == lanes
                                ? value
                                : ir.select(ir.mask(lanes, chunk.active()), value, ir.constant(value.type(), 0));
                    })
                    .toList();
        }

        private List<Ssa> counters(Ssa first, Ssa second) {
            return Stream.concat(batch.stream(), Stream.of(first, second)).toList();
        }
    }
}
