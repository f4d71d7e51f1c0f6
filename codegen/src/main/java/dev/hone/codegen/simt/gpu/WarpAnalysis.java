package dev.hone.codegen.simt.gpu;

import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.RegisterAnalysis;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import java.util.List;

/** Finds which integers fit in 32 bits, which accesses are aligned, and which branches cannot split a warp. */
final class WarpAnalysis extends RegisterAnalysis<WarpFacts> {
    private final int warp;

    WarpAnalysis(SimtKernel kernel, int warp) {
        super(kernel.geometry());
        this.warp = warp;
        analyze(kernel);
    }

    @Override
    protected WarpFacts uniform(Range range) {
        return new WarpFacts(range, 0);
    }

    @Override
    protected WarpFacts varying(Range range) {
        return new WarpFacts(range, WarpFacts.VARYING);
    }

    @Override
    protected WarpFacts threadIndex() {
        return new WarpFacts(new Range(0, geometry.threads() - 1, 0), Integer.numberOfTrailingZeros(warp));
    }

    @Override
    protected WarpFacts apply(Term.Apply apply, List<WarpFacts> operands) {
        return WarpRules.apply(apply.op(), apply.operands().getLast().type(), apply.type(), operands);
    }

    /** Lanes need not load at the same moment, so even one address may give them different values. */
    @Override
    protected boolean isUniform(Instruction.Load load) {
        return false;
    }

    @Override
    protected WarpFacts counter(Instruction.For loop) {
        return WarpRules.counter(of(loop.start()), of(loop.stop()), of(loop.step()));
    }

    @Override
    protected WarpFacts condition(Instruction.For loop) {
        return WarpRules.condition(of(loop.start()), of(loop.stop()), of(loop.step()));
    }
}
