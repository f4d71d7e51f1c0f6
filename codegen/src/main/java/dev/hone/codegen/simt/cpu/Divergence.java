package dev.hone.codegen.simt.cpu;

import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Finds how each register varies across the lanes of a vector of threads. One that is affine is kept as its first lane
 * alone, a branch on one that is uniform needs no mask, and an affine address needs no gather.
 */
final class Divergence {
    private final int lanes;
    private final Map<Register, Facts> registers = new HashMap<>();
    /** How many divergent branches and loops lie around each declaration. */
    private final Map<Register, Integer> depths = new HashMap<>();

    private final TermFacts values;
    private final TermFacts addresses;
    private boolean changed = true;

    /** The kernel has no local memory and no calls. */
    Divergence(SimtKernel kernel, int lanes) {
        this.lanes = lanes;
        values = new TermFacts(
                kernel.geometry(),
                lanes,
                false,
                register -> requireNonNull(registers.get(register), register::toString));
        addresses = new TermFacts(kernel.geometry(), lanes, true, values.registers());
        while (changed) {
            changed = false;
            visit(kernel.body(), 0);
        }
    }

    int lanes() {
        return lanes;
    }

    Facts of(Term term) {
        return values.of(term);
    }

    /** The bytes from each lane's address to the next's, if that is constant. */
    OptionalLong stride(Address address) {
        return addresses.of(address.offset()).stride();
    }

    /** A new register that is only ever given this condition. */
    Register flagFor(Term condition) {
        Register flag = new Register("flag", ElementType.BOOL);
        registers.put(flag, of(condition));
        return flag;
    }

    private void visit(List<Instruction> body, int depth) {
        for (Instruction instruction : body) {
            switch (instruction) {
                case Instruction.Declare(Register register, Term value) -> declare(register, of(value), depth);
                case Instruction.Assign(Register register, Term value) -> assign(register, of(value), depth);
                case Instruction.Load load ->
                    load.results()
                            .forEach(result -> declare(
                                    result,
                                    stride(load.address()).orElse(1) == 0 ? Facts.UNIFORM : Facts.VARYING,
                                    depth));
                case Instruction.If branch ->
                    branch.bodies().forEach(arm -> visit(arm, under(branch.condition(), depth)));
                case Instruction.While loop -> visit(loop.body(), under(loop.condition(), depth));
                case Instruction.For loop -> {
                    declare(loop.counter(), counter(loop), depth);
                    visit(loop.body(), under(loop.counter().apply(ScalarOp.LESS, loop.stop()), depth));
                }
                case Instruction.Store _,
                        Instruction.Barrier _,
                        Instruction.Print _,
                        Instruction.Publish _,
                        Instruction.Fail _ -> {}
                case Instruction.Call call -> throw new IllegalArgumentException(call + " is not emulated");
            }
        }
    }

    private int under(Term condition, int depth) {
        return of(condition).isUniform() ? depth : depth + 1;
    }

    /** Lanes that have left a loop count on with the others, so the counter keeps its stride. */
    private Facts counter(Instruction.For loop) {
        Facts start = of(loop.start());
        Facts stop = of(loop.stop());
        Facts step = of(loop.step());
        Facts counter = start.or(start.plus(step)).unbounded();
        if (!start.isBounded() || !stop.isBounded() || !step.isUniform() || step.low() <= 0) {
            return counter;
        }
        long last = LongMath.saturatedAdd(
                Math.max(start.high(), stop.high()), LongMath.saturatedSubtract(start.high(), start.low()));
        return counter.between(start.low(), LongMath.saturatedAdd(last, step.high()))
                .wrappedTo(ElementType.I64);
    }

    private void declare(Register register, Facts facts, int depth) {
        depths.put(register, depth);
        update(register, registers.getOrDefault(register, facts).or(facts));
    }

    /** Bounds that grow at all are given up, so that the search ends. */
    private void assign(Register register, Facts facts, int depth) {
        Facts before = of(register);
        Facts after = before.or(facts);
        after = after.low() == before.low() && after.high() == before.high() ? after : after.unbounded();
        update(register, depth > requireNonNull(depths.get(register)) && !after.isConstant() ? after.varying() : after);
    }

    private void update(Register register, Facts facts) {
        changed |= !facts.equals(registers.put(register, facts));
    }
}
