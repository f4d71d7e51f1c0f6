package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.ABS;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MIN;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;

import com.google.common.collect.Streams;
import dev.hone.codegen.numerics.BlockedSum;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.List;
import java.util.function.Consumer;

/**
 * Registers that a loop adds to, in {@link BlockedSum} if the sum is long.
 *
 * @param maxUncut the most terms that each takes with no runs
 */
public record Accumulators(KernelBuilder kernel, List<Register> sums, long maxUncut) {
    public Accumulators(KernelBuilder kernel, List<Register> sums) {
        this(kernel, sums, BlockedSum.MAX_UNCUT);
    }

    /** Like {@link KernelBuilder#loop(Extent, Consumer)}, for a body that adds some terms to each register. */
    public void loop(Extent count, long terms, Consumer<Term> body) {
        if (!sums.getFirst().type().isFloat() || count.max() * terms <= maxUncut) {
            kernel.loop(count, body);
            return;
        }
        long length = BlockedSum.iterations(terms);
        List<Register> totals = sums.stream()
                .map(sum -> kernel.variable(Term.of(sum.type(), 0)))
                .toList();
        kernel.loop(Indices.of(0), Indices.of(count), length, start -> {
            kernel.loop(start, kernel.let(start.plus(length).apply(MIN, count)), 1, body);
            Streams.forEachPair(sums.stream(), totals.stream(), this::carry);
        });
        Streams.forEachPair(sums.stream(), totals.stream(), (sum, total) -> kernel.assign(sum, total.plus(sum)));
    }

    private void carry(Register sum, Register total) {
        Term after = kernel.let(total.plus(sum));
        Term lost = kernel.let(sum.apply(SUBTRACT, after.apply(SUBTRACT, total)));
        Term isFinite = lost.apply(ABS).apply(LESS, Term.of(sum.type(), Double.POSITIVE_INFINITY));
        kernel.assign(sum, isFinite.apply(SELECT, lost, Term.of(sum.type(), 0)));
        kernel.assign(total, after);
    }
}
