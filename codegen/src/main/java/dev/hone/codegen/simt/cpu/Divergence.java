package dev.hone.codegen.simt.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.RegisterAnalysis;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.OptionalLong;

/**
 * Finds how each register varies across the lanes of a vector of threads. One that is affine is kept as its first lane
 * alone, a branch on one that is uniform needs no mask, and an affine address needs no gather.
 */
final class Divergence extends RegisterAnalysis<LaneFacts> {
    private final int lanes;

    /** The kernel has no local memory and no calls. */
    Divergence(SimtKernel kernel, int lanes) {
        super(kernel.geometry());
        this.lanes = lanes;
        analyze(kernel);
    }

    int lanes() {
        return lanes;
    }

    /** The bytes from each lane's address to the next's, if that is constant. */
    OptionalLong stride(Address address) {
        return offset(address.offset()).stride();
    }

    /** Takes it that no i32 summand wraps between two lanes, which would put one of them 2^31 elements before its buffer. */
    private LaneFacts offset(Term term) {
        if (!(term instanceof Term.Apply apply)) {
            return of(term);
        }
        Term first = apply.operands().getFirst();
        return switch (apply.op()) {
            case CAST ->
                first.type() == ElementType.I32 && apply.type().isInteger()
                        ? offset(first).withRange(range(term))
                        : apply(apply, List.of(offset(first)));
            case ADD, SUBTRACT, NEGATE, MULTIPLY, SHIFT_LEFT, BITCAST ->
                apply(apply, apply.operands().stream().map(this::offset).toList());
            default -> of(term);
        };
    }

    /** A new register that is only ever given this condition. */
    Register flagFor(Term condition) {
        Register flag = new Register("flag", ElementType.BOOL);
        registers.put(flag, of(condition));
        return flag;
    }

    @Override
    protected LaneFacts uniform(Range range) {
        return LaneFacts.uniform(range);
    }

    @Override
    protected LaneFacts varying(Range range) {
        return LaneFacts.varying(range);
    }

    @Override
    protected LaneFacts threadIndex() {
        return LaneFacts.affine(
                new Range(0, Math.ceilDiv(geometry.threads(), lanes) * lanes - 1, 0), lanes == 1 ? 0 : 1, lanes);
    }

    @Override
    protected LaneFacts apply(Term.Apply apply, List<LaneFacts> operands) {
        return LaneRules.apply(lanes, apply, operands);
    }

    @Override
    protected boolean isUniform(Instruction.Load load) {
        return stride(load.address()).orElse(1) == 0;
    }

    /** Lanes that have left a loop count on with the others, so the counter keeps its stride. */
    @Override
    protected LaneFacts counter(Instruction.For loop) {
        LaneFacts counter = of(loop.start()).union(of(loop.start().plus(loop.step())));
        Range start = range(loop.start());
        LaneFacts step = of(loop.step());
        long last = LongMath.saturatedAdd(
                Math.max(start.high(), range(loop.stop()).high()),
                LongMath.saturatedSubtract(start.high(), start.low()));
        return counter.withRange(
                step.isUniform()
                                && step.range().low() > 0
                                && last < Long.MAX_VALUE - step.range().high()
                        ? counter.range()
                                .between(start.low(), last + step.range().high())
                        : counter.range().unbounded(ElementType.I64));
    }

    @Override
    protected LaneFacts condition(Instruction.For loop) {
        return of(loop.counter().apply(ScalarOp.LESS, loop.stop()));
    }
}
