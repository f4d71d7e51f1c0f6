package dev.hone.codegen.simt.warp;

import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.RegisterAnalysis;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import java.util.List;

/** Finds which integers fit in 32 bits, which accesses are aligned, and which branches cannot split a warp. */
public final class WarpAnalysis extends RegisterAnalysis<WarpFacts> {
    private final int warp;
    private final boolean raceFree;

    public WarpAnalysis(SimtKernel kernel, int warp) {
        this(kernel, warp, false);
    }

    private WarpAnalysis(SimtKernel kernel, int warp, boolean raceFree) {
        super(kernel.geometry());
        this.warp = warp;
        this.raceFree = raceFree;
        analyze(kernel);
    }

    /** Takes it that the kernel has no race. The group of threads, a power of two, may be wider than any warp. */
    static WarpAnalysis raceFree(SimtKernel kernel, int group) {
        return new WarpAnalysis(kernel, group, true);
    }

    @Override
    public WarpFacts uniform(Range range) {
        return new WarpFacts(range, 0);
    }

    @Override
    public WarpFacts varying(Range range) {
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

    /** Lanes need not load at the same moment, so in a race even one address may give them different values. */
    @Override
    protected boolean isUniform(Instruction.Load load) {
        return raceFree && load.address().memory().space() != Memory.Space.LOCAL && hasUniformTerms(load);
    }

    @Override
    protected boolean isUniform(Instruction.Call call) {
        return raceFree
                && switch (call.intrinsic()) {
                    case READ_FIRST_LANE -> warp <= Long.SIZE || hasUniformTerms(call);
                    case MAKE_RESOURCE, BUFFER_LOAD, RECIPROCAL, PERMUTE_BYTES -> hasUniformTerms(call);
                    default -> false;
                };
    }

    private boolean hasUniformTerms(Instruction instruction) {
        return instruction.terms().allMatch(term -> of(term).isUniform());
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
