package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.ParallelFor;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.reference.GenericLoops.Window;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A matmul whose result is cut into blocks that fit a core's cache, which threads share, and those into tiles that fit its
 * registers. {@link Summation} still does the arithmetic, and each element gets its terms in the order of K, so the bits are
 * those of the plain loops.
 */
final class TiledMatmul {

    private static final long BLOCK_M = 192;
    private static final long BLOCK_N = 256;
    private static final long BLOCK_K = 128;

    /** A tile has this many rows of one cache line each, which is 12 of AVX2's 16 registers. */
    private static final int TILE_ROWS = 6;

    private static final int LINE_BYTES = 64;

    private final Buffer left;
    private final Buffer right;
    private final Buffer output;
    private final Precision precision;
    private final ElementType held;
    private final long m;
    private final long n;
    private final long k;
    private final long blockRows;
    private final long blockColumns;
    private final int tileRows;
    private final int lanes;
    private final long blocks;

    TiledMatmul(Buffer left, Buffer right, Buffer output, Precision precision) {
        this.left = left;
        this.right = right;
        this.output = output;
        this.precision = precision;
        held = precision.held(output.type().element());
        m = output.type().size(output.type().rank() - 2);
        n = output.type().shape().getLast();
        k = left.type().shape().getLast();
        blockRows = Math.ceilDiv(m, Math.ceilDiv(m, BLOCK_M));
        blockColumns = Math.ceilDiv(n, Math.ceilDiv(n, BLOCK_N));
        tileRows = (int) Math.min(TILE_ROWS, m);
        lanes = LINE_BYTES / held.bytes();
        blocks = output.type().count() / m / n * Math.ceilDiv(m, blockRows) * Math.ceilDiv(n, blockColumns);
    }

    /**
     * Each thread has a copy of a block of either operand, a block of sums and their temporaries. All are padded to whole
     * tiles, and what is computed in the padding is never used.
     */
    void emit(KernelFrame frame, int maxThreads) {
        int threads = (int) Math.min(maxThreads, blocks);
        ElementType element = output.type().element();
        long rows = Math.ceilDiv(blockRows, tileRows) * tileRows;
        // With an odd number of lines in a row, a column of tiles is spread over all of the cache's sets.
        long columns = (Math.ceilDiv(blockColumns, lanes) | 1) * lanes;
        long terms = Math.min(k, BLOCK_K);
        TensorType sums = TensorType.of(element, threads, rows, columns);
        List<Buffer> scratch = new ArrayList<>(List.of(
                frame.allocate(TensorType.of(element, threads, rows, terms)),
                frame.allocate(TensorType.of(element, threads, terms, columns)),
                frame.allocate(sums)));
        scratch.addAll(Summation.temporaries(frame, sums, k));

        List<Buffer> buffers =
                Stream.concat(Stream.of(left, right, output), scratch.stream()).toList();
        List<Type> parameters = new ArrayList<>(Collections.nCopies(buffers.size(), Type.POINTER));
        parameters.add(Type.I64);
        String function = frame.ir().module().step(parameters, (ir, arguments) -> {
            Ssa thread = arguments.getLast();
            List<Buffer> passed = IntStream.range(0, buffers.size())
                    .mapToObj(index -> buffers.get(index).at(arguments.get(index)))
                    .toList();
            List<Buffer> own = passed.stream()
                    .skip(3)
                    .map(buffer -> matrix(ir, buffer, thread))
                    .toList();
            ir.loop(thread, ir.constant(blocks), threads, block -> block(ir, block, passed.subList(0, 3), own));
        });
        ParallelFor.run(
                frame.ir(), function, buffers.stream().map(Buffer::address).toList(), threads);
        scratch.forEach(frame::release);
    }

    /** All blocks have one size, so the last along an axis may overlap its neighbour, and stores the same values there. */
    private void block(Ir ir, Ssa block, List<Buffer> tensors, List<Buffer> scratch) {
        long down = Math.ceilDiv(m, blockRows);
        long across = Math.ceilDiv(n, blockColumns);
        Ssa batch = ir.apply("arith.divui", block, down * across);
        Ssa rowBlock = ir.apply("arith.remui", ir.apply("arith.divui", block, across), down);
        Ssa row = ir.apply("arith.minui", ir.multiply(rowBlock, blockRows), m - blockRows);
        Ssa column = ir.apply(
                "arith.minui", ir.multiply(ir.apply("arith.remui", block, across), blockColumns), n - blockColumns);

        GenericLoops loops = new GenericLoops(ir, precision);
        List<Window> matrices = tensors.stream()
                .map(tensor -> loops.whole(matrix(ir, tensor, batch)))
                .toList();
        Buffer sums = scratch.get(2);
        // The loops run over K, the rows and the columns.
        new Summation(
                        loops,
                        new Tiles(loops, scratch.get(0), scratch.get(1)),
                        List.of(k, blockRows, blockColumns),
                        0,
                        List.of(
                                matrices.get(0).shifted(0, row).along(List.of(1, 0)),
                                matrices.get(1).shifted(1, column).along(List.of(0, 2))),
                        buffer -> loops.whole(buffer).along(List.of(1, 2)),
                        elements -> ir.multiply(elements.get(0), elements.get(1)))
                .into(sums, scratch.subList(3, scratch.size()));
        loops.copy(
                List.of(blockRows, blockColumns),
                loops.whole(sums),
                matrices.get(2).shifted(0, row).shifted(1, column));
    }

    /** One of the matrices that a buffer's last two axes form. */
    private static Buffer matrix(Ir ir, Buffer buffer, Ssa index) {
        List<Long> shape = buffer.type().shape();
        TensorType type = TensorType.of(buffer.type().element(), shape.subList(shape.size() - 2, shape.size()));
        return new Buffer(
                buffer.start(ir).plus(ir.multiply(index, type.count())).address(), type, buffer.stored());
    }

    /** The loops of one block. The body gets vectors, each of which is a row of a tile. */
    private final class Tiles implements Summation.TermLoops {
        private final GenericLoops loops;
        private final Ir ir;
        private final Buffer leftCopy;
        private final Buffer rightCopy;

        Tiles(GenericLoops loops, Buffer leftCopy, Buffer rightCopy) {
            this.loops = loops;
            this.leftCopy = leftCopy;
            this.rightCopy = rightCopy;
            ir = loops.ir();
        }

        @Override
        public void run(List<Long> extents, List<Window> inputs, List<Window> outputs, UnaryOperator<List<Ssa>> body) {
            Summation.inBlocks(ir, extents.getFirst(), BLOCK_K, (start, terms) -> {
                List<Integer> axes = GenericLoops.firstLoops(2);
                loops.copy(
                        List.of(blockRows, terms),
                        inputs.get(0).shifted(1, start).along(axes),
                        loops.whole(leftCopy));
                loops.copy(
                        List.of(terms, blockColumns),
                        inputs.get(1).shifted(0, start).along(axes),
                        loops.whole(rightCopy));
                ir.loop(
                        blockColumns,
                        lanes,
                        column -> ir.loop(blockRows, tileRows, row -> tile(row, column, terms, outputs, body)));
            });
        }

        /** The loop over K carries, row by row, a vector of each output. */
        private void tile(Ssa row, Ssa column, long terms, List<Window> outputs, UnaryOperator<List<Ssa>> body) {
            List<Pointer> vectors = IntStream.range(0, tileRows)
                    .mapToObj(offset -> ir.add(row, offset))
                    .flatMap(each -> outputs.stream().map(window -> at(window, each, column)))
                    .toList();
            List<Ssa> before =
                    vectors.stream().map(vector -> vector.load(lanes, lanes)).toList();
            List<Ssa> after = ir.loop(ir.constant(0), ir.constant(terms), ir.constant(1), before, (term, carried) -> {
                Ssa b = at(loops.whole(rightCopy), term, column).load(lanes, lanes);
                List<Ssa> next = new ArrayList<>();
                for (int offset = 0; offset < tileRows; offset++) {
                    Ssa a = ir.broadcast(
                            at(loops.whole(leftCopy), ir.add(row, offset), term).load(), lanes);
                    List<Ssa> sums = carried.subList(next.size(), next.size() + outputs.size());
                    next.addAll(
                            productsAreExact()
                                    ? List.of(ir.multiplyAdd(a, b, sums.getFirst()))
                                    : body.apply(Stream.concat(Stream.of(a, b), sums.stream())
                                            .toList()));
                }
                return next;
            });
            IntStream.range(0, vectors.size())
                    .forEach(index -> vectors.get(index).store(after.get(index)));
        }

        /** An f64 holds the product of two narrower floats, so a fused multiply-add rounds as the addition alone would. */
        private boolean productsAreExact() {
            return held == ElementType.F64 && left.stored() != held && right.stored() != held;
        }

        private static Pointer at(Window matrix, Ssa row, Ssa column) {
            return matrix.shifted(0, row).shifted(1, column).start();
        }
    }
}
