package dev.hone.codegen.simt;

import static java.util.Objects.requireNonNull;

import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Finds what holds of each register throughout a kernel, whatever is assigned to it: its {@link Range}, and how it
 * varies across the lanes that run together. Each back end describes the lanes in its own way.
 */
public abstract class RegisterAnalysis<F extends RegisterAnalysis.Facts<F>> {
    public interface Facts<F> {
        Range range();

        /** Whether the lanes agree. */
        boolean isUniform();

        /** What holds of a value that is either of two, in all lanes alike. */
        F union(F other);

        F withRange(Range wider);
    }

    /** How often assignments may widen a register's bounds before they are given up, so that the search ends. */
    private static final int MAX_WIDENINGS = 6;

    protected final Geometry geometry;
    protected final Map<Register, F> registers = new HashMap<>();
    private final Map<Register, Integer> widenings = new HashMap<>();

    /** How many divergent branches and loops lie around each declaration. */
    private final Map<Register, Integer> depths = new HashMap<>();

    private boolean changed = true;

    protected RegisterAnalysis(Geometry geometry) {
        this.geometry = geometry;
    }

    protected abstract F uniform(Range range);

    protected abstract F varying(Range range);

    protected abstract F threadIndex();

    protected abstract F apply(Term.Apply apply, List<F> operands);

    protected abstract boolean isUniform(Instruction.Load load);

    protected boolean isUniform(Instruction.Call call) {
        return false;
    }

    protected abstract F counter(Instruction.For loop);

    /** Of the test that comes before each iteration. */
    protected abstract F condition(Instruction.For loop);

    protected final void analyze(SimtKernel kernel) {
        for (SimtKernel.Parameter parameter : kernel.parameters()) {
            if (parameter instanceof SimtKernel.ScalarParameter(var _, Register register)) {
                declare(register, uniform(Range.any(register.type())), 0);
            }
        }
        while (changed) {
            changed = false;
            visit(kernel.body(), 0);
        }
    }

    public final F of(Term term) {
        return switch (term) {
            case Register register -> requireNonNull(registers.get(register), register::toString);
            case Term.Constant constant -> uniform(Range.of(constant));
            case Term.ThreadIndex _ -> threadIndex();
            case Term.BlockIndex(int axis) ->
                uniform(new Range(0, Math.max(0, geometry.grid().get(axis).max() - 1), 0));
            case Term.Size(Extent extent) -> uniform(Range.of(extent));
            case Term.Apply apply -> {
                List<F> operands = new ArrayList<>();
                for (Term operand : apply.operands()) {
                    operands.add(of(operand));
                }
                yield apply(apply, operands);
            }
        };
    }

    public final Range range(Term term) {
        return of(term).range();
    }

    /** How often a loop runs, if its bounds are constant. */
    public final OptionalLong iterations(Instruction.For loop) {
        return Range.iterations(range(loop.start()), range(loop.stop()), range(loop.step()));
    }

    private void visit(List<Instruction> body, int depth) {
        for (Instruction instruction : body) {
            switch (instruction) {
                case Instruction.Declare(Register register, Term value) -> declare(register, of(value), depth);
                case Instruction.Assign(Register register, Term value) -> assign(register, of(value), depth);
                case Instruction.Load load -> declareUnknown(load.results(), isUniform(load), depth);
                case Instruction.Call call -> declareUnknown(call.results(), isUniform(call), depth);
                case Instruction.If branch -> {
                    int inside = under(of(branch.condition()), depth);
                    branch.bodies().forEach(arm -> visit(arm, inside));
                }
                case Instruction.While loop -> visit(loop.body(), under(of(loop.condition()), depth));
                case Instruction.For loop -> {
                    declare(loop.counter(), counter(loop), depth);
                    visit(loop.body(), under(condition(loop), depth));
                }
                case Instruction.Store _,
                        Instruction.Barrier _,
                        Instruction.Print _,
                        Instruction.Publish _,
                        Instruction.Fail _ -> {}
            }
        }
    }

    private int under(F condition, int depth) {
        return condition.isUniform() ? depth : depth + 1;
    }

    private void declareUnknown(List<Register> results, boolean uniform, int depth) {
        for (Register result : results) {
            Range any = Range.any(result.type());
            declare(result, uniform ? uniform(any) : varying(any), depth);
        }
    }

    private void declare(Register register, F facts, int depth) {
        depths.put(register, depth);
        update(register, registers.getOrDefault(register, facts).union(facts));
    }

    private void assign(Register register, F facts, int depth) {
        Range before = range(register);
        F after = of(register).union(facts);
        if (!after.range().isWithin(before.low(), before.high())
                && widenings.merge(register, 1, Integer::sum) > MAX_WIDENINGS) {
            after = after.withRange(after.range().unbounded(register.type()));
        }
        update(register, depth > requireNonNull(depths.get(register)) ? varying(after.range()) : after);
    }

    private void update(Register register, F facts) {
        changed |= !facts.equals(registers.put(register, facts));
    }
}
