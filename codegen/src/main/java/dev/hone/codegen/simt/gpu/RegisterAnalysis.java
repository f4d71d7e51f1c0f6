package dev.hone.codegen.simt.gpu;

import static java.util.Objects.requireNonNull;

import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Finds what holds of each register throughout a kernel, whatever is assigned to it. */
final class RegisterAnalysis {
    /** How often assignments may widen a register's bounds before they are given up, so that the search ends. */
    private static final int MAX_WIDENINGS = 6;

    private final Geometry geometry;
    private final int warp;
    private final Map<Register, Known> registers = new HashMap<>();
    private final Map<Register, Integer> widenings = new HashMap<>();

    /** How many divergent branches and loops lie around each declaration. */
    private final Map<Register, Integer> depths = new HashMap<>();

    private boolean changed = true;

    RegisterAnalysis(SimtKernel kernel, int warp) {
        this.geometry = kernel.geometry();
        this.warp = warp;
        for (SimtKernel.Parameter parameter : kernel.parameters()) {
            if (parameter instanceof SimtKernel.ScalarParameter(var _, Register register)) {
                declare(register, Known.any(register.type()).withSpread(0), 0);
            }
        }
        while (changed) {
            changed = false;
            visit(kernel.body(), 0);
        }
    }

    Known of(Term term) {
        return switch (term) {
            case Register register -> requireNonNull(registers.get(register), register::toString);
            case Term.Constant constant -> Inference.of(constant);
            case Term.ThreadIndex _ ->
                new Known(0, geometry.threads() - 1, 0, Integer.numberOfTrailingZeros(warp)).wrappedTo(ElementType.I64);
            case Term.BlockIndex(int axis) ->
                new Known(0, geometry.grid().get(axis) - 1, 0, 0).wrappedTo(ElementType.I64);
            case Term.Apply apply -> {
                List<Known> operands = new ArrayList<>();
                for (Term operand : apply.operands()) {
                    operands.add(of(operand));
                }
                yield Inference.of(apply.op(), apply.operands().getLast().type(), apply.type(), operands);
            }
        };
    }

    private void visit(List<Instruction> body, int depth) {
        for (Instruction instruction : body) {
            switch (instruction) {
                case Instruction.Declare(Register register, Term value) -> declare(register, of(value), depth);
                case Instruction.Assign(Register register, Term value) -> assign(register, of(value), depth);
                case Instruction.Load _, Instruction.Call _ ->
                    InstructionEffects.declared(instruction)
                            .forEach(result -> declare(result, Known.any(result.type()), depth));
                case Instruction.If branch -> {
                    int inside = under(of(branch.condition()), depth);
                    branch.bodies().forEach(arm -> visit(arm, inside));
                }
                case Instruction.While loop -> visit(loop.body(), under(of(loop.condition()), depth));
                case Instruction.For loop -> {
                    Known start = of(loop.start());
                    Known stop = of(loop.stop());
                    Known step = of(loop.step());
                    declare(loop.counter(), Inference.counter(start, stop, step), depth);
                    visit(loop.body(), under(Inference.goesOn(start, stop, step), depth));
                }
                case Instruction.Store _,
                        Instruction.Barrier _,
                        Instruction.Print _,
                        Instruction.Publish _,
                        Instruction.Fail _ -> {}
            }
        }
    }

    private static int under(Known condition, int depth) {
        return condition.isUniform() ? depth : depth + 1;
    }

    private void declare(Register register, Known known, int depth) {
        depths.put(register, depth);
        update(register, registers.getOrDefault(register, known).or(known));
    }

    private void assign(Register register, Known known, int depth) {
        Known before = of(register);
        Known after = before.or(known);
        if (!after.isWithin(before.low(), before.high())
                && widenings.merge(register, 1, Integer::sum) > MAX_WIDENINGS) {
            after = after.unbounded(register.type());
        }
        update(register, depth > requireNonNull(depths.get(register)) ? after.withSpread(Known.VARYING) : after);
    }

    private void update(Register register, Known known) {
        changed |= !known.equals(registers.put(register, known));
    }
}
