package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.numerics.SimtArithmetic;
import dev.hone.codegen.simt.Range;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;

/** The registers of one vector of threads, and the values of terms there. */
final class Lanes {
    private final Ir ir;
    private final SimtArithmetic arithmetic;
    private final Divergence divergence;
    private final Ssa firstThread;
    private final List<Ssa> block;
    private final Map<Register, Pointer> slots = new HashMap<>();

    Lanes(Ir ir, MathStyle math, Divergence divergence, Ssa firstThread, List<Ssa> block) {
        this.ir = ir;
        this.arithmetic = new SimtArithmetic(ir, math);
        this.divergence = divergence;
        this.firstThread = firstThread;
        this.block = block;
    }

    /** How many lanes of a register are kept. */
    static int width(Register register, Divergence divergence) {
        return divergence.of(register).isAffine() ? 1 : divergence.lanes();
    }

    /** The first lane of a term that is affine, as a value or as an address. */
    Ssa first(Term term) {
        Range range = divergence.range(term);
        if (range.isConstant()) {
            return arithmetic.constant(term.type(), range.low());
        }
        return switch (term) {
            case Register register -> read(register);
            case Term.Constant(ElementType type, long bits) -> arithmetic.constant(type, bits);
            case Term.ThreadIndex _ -> firstThread;
            case Term.BlockIndex(int axis) -> block.get(axis);
            case Term.Size(Extent extent) -> ir.evaluate(extent);
            case Term.Apply apply -> apply(apply, this::first);
        };
    }

    Ssa all(Term term) {
        OptionalLong stride = divergence.of(term).stride();
        if (stride.isEmpty()) {
            return term instanceof Term.Apply apply ? apply(apply, this::all) : read((Register) term);
        }
        Ssa first = ir.broadcast(first(term), divergence.lanes());
        return stride.getAsLong() == 0
                ? first
                : ir.add(first, ir.ramp(first.type(), lane -> lane * stride.getAsLong()));
    }

    private Ssa apply(Term.Apply apply, Function<Term, Ssa> evaluate) {
        List<Ssa> operands = new ArrayList<>();
        for (Term operand : apply.operands()) {
            operands.add(evaluate.apply(operand));
        }
        Range divisor = divergence.range(apply.operands().getLast());
        // Indices are seldom negative, which LLVM cannot see, and unsigned division by a constant is far cheaper.
        if (apply.op().divides()
                && divisor.low() > 0
                && divergence.range(apply.operands().getFirst()).low() >= 0) {
            Ssa safe = divisor.isConstant() ? operands.getLast() : ir.apply("arith.maxui", operands.getLast(), 1);
            return ir.apply(
                    apply.op() == ScalarOp.REMAINDER ? "arith.remui" : "arith.divui", operands.getFirst(), safe);
        }
        return arithmetic.apply(apply.op(), apply.operands().getLast().type(), apply.type(), operands);
    }

    /** Sets every lane, active or not. */
    void set(Register register, Term value) {
        write(register, divergence.of(register).isAffine() ? first(value) : all(value));
    }

    /** A scalar stands for every lane. */
    void write(Register register, Ssa value) {
        Ssa kept = value.type().lanes() == 1 ? ir.broadcast(value, width(register, divergence)) : value;
        slot(register).store(register.type() == ElementType.BOOL ? ir.convert("arith.extui", kept, Type.I8) : kept);
    }

    private Ssa read(Register register) {
        Ssa kept = load(slot(register), register);
        return register.type() == ElementType.BOOL ? ir.convert("arith.trunci", kept, Type.I1) : kept;
    }

    void save(Register register, Pointer place) {
        place.as(Type.stored(register.type())).store(load(slot(register), register));
    }

    void restore(Register register, Pointer place) {
        slot(register).store(load(place.as(Type.stored(register.type())), register));
    }

    private Ssa load(Pointer place, Register register) {
        int width = width(register, divergence);
        return place.load(width, width);
    }

    /** LLVM turns these into SSA values. */
    private Pointer slot(Register register) {
        return slots.computeIfAbsent(
                register, _ -> Pointer.onStack(ir, Type.stored(register.type()), width(register, divergence)));
    }
}
