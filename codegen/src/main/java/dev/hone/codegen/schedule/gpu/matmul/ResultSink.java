package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;

import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.stream.Stream;

/** Where a launch leaves its sums. */
sealed interface ResultSink {
    Stage.Matmul matmul();

    GlobalBuffer buffer();

    /** Takes neighbours in a row. Their number divides the width, and their first column. */
    void put(Formulas formulas, ResultPosition place, List<Term> sums);

    /** How many it should take at once: a power of two that divides the columns. */
    default int width() {
        int vector = Math.min(GlobalBuffer.vectorLength(buffer().stored()), MatmulOperand.MAX_WIDTH);
        return (int) Long.lowestOneBit(vector | matmul().columns().factor());
    }

    /** Whether a place exists, if it lies in one of the tiles of some size that cover the result. */
    default Term holds(ResultPosition place, long tileRows, long tileColumns) {
        return KernelBuilder.both(
                Indices.isInTiled(place.row(), matmul().rows(), tileRows),
                Indices.isInTiled(place.column(), matmul().columns(), tileColumns));
    }

    /** The stage's result, by way of its epilogue. */
    record Result(Stage.Matmul matmul, GlobalBuffer buffer) implements ResultSink {

        @Override
        public void put(Formulas formulas, ResultPosition place, List<Term> sums) {
            ElementType type = matmul.right().type();
            List<Term> held =
                    sums.stream().map(sum -> sum.to(Functions.held(type))).toList();
            Chunk chunk = new Chunk(place.counters(), place.counters().size() - 1, sums.size());
            formulas.storeSums(matmul, buffer, chunk, held);
        }
    }

    /** The sums over each part of K, which a second launch adds up in a fixed order. */
    record Parts(Stage.Matmul matmul, GlobalBuffer buffer) implements ResultSink {
        private static final int THREADS = 128;

        static TensorType type(Stage.Matmul matmul, long parts) {
            return new TensorType(
                    MatmulAccumulators.typeFor(matmul.right().type()),
                    Stream.concat(Stream.of(Extent.of(parts)), matmul.resultExtents().stream())
                            .toList());
        }

        private Index position() {
            return Index.rowMajor(buffer.type().extents());
        }

        @Override
        public void put(Formulas formulas, ResultPosition place, List<Term> sums) {
            formulas.store(buffer, position(), chunk(place.part(), place, sums.size()), sums);
        }

        void addUp(GpuStageContext context, Result result) {
            int width = Math.min(width(), result.width());
            Extent pieces = matmul.results().floorDiv(width);
            context.launch(pieces.ceilDiv(THREADS), THREADS, (kernel, block) -> {
                Term piece = kernel.let(block.times(THREADS).plus(THREAD));
                kernel.when(Indices.isInTiled(piece, pieces, THREADS), () -> {
                    Formulas formulas = context.formulas(kernel);
                    List<Term> at = Indices.unflatten(
                            kernel,
                            piece,
                            List.of(
                                    matmul.batches(),
                                    matmul.rows(),
                                    matmul.columns().floorDiv(width)));
                    ResultPosition place = new ResultPosition(
                            Indices.of(0),
                            Indices.unflatten(kernel, at.getFirst(), matmul.batch()),
                            at.get(1),
                            at.get(2).times(width));
                    result.put(formulas, place, total(formulas, place, width));
                });
            });
        }

        private List<Term> total(Formulas formulas, ResultPosition place, int width) {
            KernelBuilder kernel = formulas.kernel();
            List<Register> sums = kernel.zeroedVariables(buffer.stored(), width);
            kernel.loop(buffer.type().extents().getFirst(), part -> {
                Term position =
                        formulas.evaluate(position(), chunk(part, place, width).counters());
                List<Term> more = kernel.read(buffer, position, width);
                Streams.forEachPair(sums.stream(), more.stream(), (sum, term) -> kernel.assign(sum, sum.plus(term)));
            });
            return List.copyOf(sums);
        }

        private static Chunk chunk(Term part, ResultPosition place, int lanes) {
            List<Term> counters =
                    Stream.concat(Stream.of(part), place.counters().stream()).toList();
            return new Chunk(counters, counters.size() - 1, lanes);
        }
    }
}
