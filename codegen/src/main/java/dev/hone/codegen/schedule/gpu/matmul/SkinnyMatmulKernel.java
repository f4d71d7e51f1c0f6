package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.GREATER_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;

import com.google.common.math.IntMath;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.Accumulators;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** The code of a {@link SkinnyMatmul}. */
final class SkinnyMatmulKernel {
    private final Formulas formulas;
    private final KernelBuilder kernel;
    private final SkinnyMatmul plan;
    private final ElementType type;
    /** The threads from one of a patch's lanes to the next. */
    private final long laneDistance;

    private final Term lane;
    /** Row by row. */
    private final List<Register> sums;

    SkinnyMatmulKernel(Formulas formulas, SkinnyMatmul plan) {
        this.formulas = formulas;
        this.plan = plan;
        kernel = formulas.kernel();
        type = MatmulAccumulators.typeFor(plan.operands().matmul().left().type());
        laneDistance = plan.hasAdjacentLanes() ? 1 : plan.patchesInBlock();
        lane = kernel.let(SplitOffset.ofThread(laneDistance, plan.lanes()));
        sums = kernel.zeroedVariables(type, (long) plan.rows() * plan.columns());
    }

    void write(Term blockIndex, ResultSink sink) {
        Stage.Matmul matmul = plan.operands().matmul();
        List<Term> block = Indices.unflatten(kernel, blockIndex, List.of(Extent.of(plan.parts()), plan.blocksInPart()));
        Term patch = kernel.let(block.getLast()
                .times(plan.patchesInBlock())
                .plus(SplitOffset.ofThread(plan.hasAdjacentLanes() ? plan.lanes() : 1, plan.patchesInBlock())));
        // A thread with no patch sums the first again, since it must reach the barriers.
        Term real = Indices.isInTiled(patch, plan.patches(), plan.patchesInBlock());
        List<Term> place = Indices.unflatten(kernel, KernelBuilder.orZero(real, patch), plan.extents());
        ResultPosition origin = new ResultPosition(
                block.getFirst(),
                Indices.unflatten(kernel, place.getFirst(), matmul.batch()),
                kernel.let(place.get(1).times(plan.rows())),
                kernel.let(place.get(2).times(plan.columns())));
        sum(origin, KRange.of(kernel, matmul.k(), plan.step(), plan.parts(), origin.part()));
        if (plan.lanes() > 1) {
            combine();
        }
        kernel.when(KernelBuilder.both(real, Indices.isBelow(lane, 1, plan.lanes())), () -> put(origin, sink));
    }

    private void sum(ResultPosition origin, KRange range) {
        OperandReader left = new OperandReader(formulas, plan.operands().left(), origin.batch(), plan.rows(), range);
        OperandReader right =
                new OperandReader(formulas, plan.operands().right(), origin.batch(), plan.columns(), range);
        new Accumulators(kernel, sums).loop(range.steps(), plan.unroll() * plan.run(), step -> {
            Term start = kernel.let(range.position(step).plus(lane.times(plan.run())));
            for (long turn = 0; turn < plan.unroll(); turn++) {
                SplitOffset kOffset = new SplitOffset(start, turn * plan.lanes() * plan.run());
                Term[][] rows = patch(left, origin.row(), plan.rows(), kOffset);
                Term[][] columns = patch(right, origin.column(), plan.columns(), kOffset);
                for (int k = 0; k < plan.run(); k++) {
                    for (int sum = 0; sum < sums.size(); sum++) {
                        kernel.addProduct(
                                sums.get(sum), rows[sum / columns.length][k], columns[sum % columns.length][k]);
                    }
                }
            }
        });
    }

    /** One run of K for each of some rows or columns. */
    private Term[][] patch(OperandReader reader, Term start, int count, SplitOffset kOffset) {
        boolean alongK = reader.operand().alongK();
        int width = IntMath.gcd(reader.operand().width(), alongK ? plan.run() : count);
        Term[][] patch = new Term[count][plan.run()];
        for (int outer = 0; outer < count; outer += alongK ? 1 : width) {
            for (int k = 0; k < plan.run(); k += alongK ? width : 1) {
                List<Term> values = reader.read(new SplitOffset(start, outer), kOffset.plus(k), width, type);
                for (int each = 0; each < width; each++) {
                    patch[alongK ? outer : outer + each][alongK ? k + each : k] = values.get(each);
                }
            }
        }
        return patch;
    }

    /** Halves the lanes until the first has the whole sums. No lane writes twice, so a round needs only one barrier. */
    private void combine() {
        Memory shared = kernel.shared("sums", (long) sums.size() * SkinnyMatmul.THREADS * type.bytes());
        BiFunction<Integer, Term, Address> place =
                (sum, thread) -> Address.of(shared, type, thread.plus((long) sum * SkinnyMatmul.THREADS));
        kernel.loop(Long.numberOfTrailingZeros(plan.lanes()), round -> {
            Term half = kernel.let(Indices.of(plan.lanes() / 2).apply(SHIFT_RIGHT, round));
            kernel.when(
                    lane.apply(GREATER_EQUAL, half).apply(AND, lane.apply(LESS, half.times(2))),
                    () -> IntStream.range(0, sums.size())
                            .forEach(sum -> kernel.store(place.apply(sum, THREAD), List.of(sums.get(sum)))));
            kernel.barrier();
            Term partner = THREAD.plus(half.times(laneDistance));
            kernel.when(
                    lane.apply(LESS, half),
                    () -> IntStream.range(0, sums.size())
                            .forEach(sum -> kernel.assign(
                                    sums.get(sum),
                                    sums.get(sum)
                                            .plus(kernel.load(place.apply(sum, partner), type, 1)
                                                    .getFirst()))));
        });
    }

    private void put(ResultPosition origin, ResultSink sink) {
        int width = IntMath.gcd(sink.width(), plan.columns());
        for (int sum = 0; sum < sums.size(); sum += width) {
            ResultPosition place = origin.plus(Indices.of(sum / plan.columns()), Indices.of(sum % plan.columns()));
            List<Term> run = List.copyOf(sums.subList(sum, sum + width));
            kernel.when(sink.holds(place, plan.rows(), plan.columns()), () -> sink.put(formulas, place, run));
        }
    }
}
