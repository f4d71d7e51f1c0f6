package dev.hone.codegen.simt.gpu;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.numerics.Primitives;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Holds one thread's registers and computes its terms, in 32 bits wherever their bounds allow. */
final class TermEmitter {
    private final Ir ir;
    private final GpuOperations operations;
    private final Primitives primitives;
    private final RegisterAnalysis analysis;
    private final Ssa thread;
    private final List<Ssa> block;
    private final Map<Register, HeldValue> registers = new HashMap<>();

    /** The thread's index and the block's three are i32. */
    TermEmitter(Ir ir, Gpu gpu, RegisterAnalysis analysis, Ssa thread, List<Ssa> block) {
        this.ir = ir;
        this.analysis = analysis;
        this.thread = thread;
        this.block = block;
        operations = new GpuOperations(ir);
        primitives = new Primitives(ir, MathStyle.of(gpu));
    }

    void set(Register register, HeldValue value) {
        registers.put(register, value);
    }

    /** For a value of which nothing is known. */
    void set(Register register, Ssa held) {
        set(register, value(register.type(), Known.any(register.type()), held));
    }

    HeldValue of(Term term) {
        return switch (term) {
            case Register register -> requireNonNull(registers.get(register), register::toString);
            case Term.Constant constant -> {
                Known known = Inference.of(constant);
                yield known.isConstant()
                        ? constant(constant.type(), known.low())
                        : new HeldValue.Whole(
                                constant.type(), known, primitives.constant(constant.type(), constant.bits()));
            }
            case Term.ThreadIndex _ -> coordinate(term, thread);
            case Term.BlockIndex(int axis) -> coordinate(term, block.get(axis));
            case Term.Apply apply -> {
                List<HeldValue> operands = new ArrayList<>();
                for (Term operand : apply.operands()) {
                    operands.add(of(operand));
                }
                yield apply(apply.op(), apply.type(), operands);
            }
        };
    }

    private HeldValue coordinate(Term term, Ssa word) {
        Known known = analysis.of(term);
        return value(term.type(), known.between(0, Math.min(known.high(), Integer.MAX_VALUE)), word);
    }

    /** Of an integer type or bool. */
    HeldValue constant(ElementType type, long value) {
        Known known = Known.constant(value);
        return HeldValue.Narrow.suits(type, known)
                ? new HeldValue.Narrow(type, known, Optional.empty(), value)
                : new HeldValue.Whole(type, known, primitives.constant(type, value));
    }

    /** From a value that is held in its own type or, if it is known to fit one, in an i32. */
    HeldValue value(ElementType type, Known known, Ssa held) {
        if (known.isConstant()) {
            return constant(type, known.low());
        }
        return HeldValue.Narrow.suits(type, known)
                ? new HeldValue.Narrow(type, known, Optional.of(truncated(held)), 0)
                : new HeldValue.Whole(type, known, held);
    }

    /** In the form from which {@link #value} restores it, given what else is known to hold of it. */
    Ssa carried(HeldValue value, Known known) {
        return HeldValue.Narrow.suits(value.type(), known) ? word(value) : whole(value);
    }

    Ssa whole(Term term) {
        return whole(of(term));
    }

    List<Ssa> whole(List<Term> terms) {
        return terms.stream().map(this::whole).toList();
    }

    Ssa whole(HeldValue value) {
        return switch (value) {
            case HeldValue.Whole whole -> whole.held();
            case HeldValue.Narrow narrow ->
                narrow.type().bytes() == Integer.BYTES
                        ? word(narrow)
                        : ir.convert(narrow.known().low() < 0 ? "arith.extsi" : "arith.extui", word(narrow), Type.I64);
        };
    }

    /** The low 32 bits of an integer that has as many. */
    Ssa word(HeldValue value) {
        return switch (value) {
            case HeldValue.Whole whole -> truncated(whole.held());
            case HeldValue.Narrow narrow -> {
                Ssa displacement = ir.constant(Type.I32, narrow.displacement());
                yield narrow.variable()
                        .map(variable -> narrow.displacement() == 0
                                ? variable
                                : operations.exact("arith.addi", variable, displacement))
                        .orElse(displacement);
            }
        };
    }

    private Ssa truncated(Ssa integer) {
        return integer.type().equals(Type.I32) ? integer : ir.convert("arith.trunci", integer, Type.I32);
    }

    HeldValue apply(ScalarOp op, ElementType result, List<HeldValue> operands) {
        ElementType type = operands.getLast().type();
        List<Known> knowns = operands.stream().map(HeldValue::known).toList();
        Known known = Inference.of(op, type, result, knowns);
        if (known.isConstant()) {
            return constant(result, known.low());
        }
        if (op == ScalarOp.SELECT && knowns.getFirst().isConstant()) {
            return operands.get(knowns.getFirst().low() == 0 ? 2 : 1);
        }
        return narrowly(op, result, operands, known)
                .orElseGet(() -> value(
                        result,
                        known,
                        primitives.apply(
                                op,
                                type,
                                result,
                                operands.stream().map(this::whole).toList())));
    }

    /** Empty unless the operands and the result, before it would wrap, all fit an i32. */
    private Optional<HeldValue> narrowly(ScalarOp op, ElementType result, List<HeldValue> operands, Known known) {
        if (!(operands.get(op == ScalarOp.SELECT ? 1 : 0) instanceof HeldValue.Narrow left)
                || !(operands.getLast() instanceof HeldValue.Narrow right)) {
            return Optional.empty();
        }
        if (op.isComparison() || (op == ScalarOp.CAST && result.isFloat())) {
            return Optional.of(value(result, known, onWords(op, ElementType.I32, result, operands)));
        }
        List<Known> knowns = operands.stream().map(HeldValue::known).toList();
        boolean shifts = op == ScalarOp.SHIFT_LEFT || op == ScalarOp.SHIFT_RIGHT;
        if (!HeldValue.Narrow.suits(result, Inference.of(op, ElementType.I64, ElementType.I64, knowns))
                || !known.fitsWord()
                || (shifts && !right.known().isWithin(0, Integer.SIZE - 2))) {
            return Optional.empty();
        }
        if (op == ScalarOp.CAST || op == ScalarOp.BITCAST) {
            return Optional.of(new HeldValue.Narrow(result, known, left.variable(), left.displacement()));
        }
        ElementType type = left.known().low() >= 0 && right.known().low() >= 0 ? ElementType.U32 : ElementType.I32;
        return linear(op, left, right, known)
                .or(() -> Optional.of(value(result, known, onWords(op, type, type, operands))));
    }

    /** Empty unless the constant part of the result can be kept apart. */
    private Optional<HeldValue> linear(ScalarOp op, HeldValue.Narrow left, HeldValue.Narrow right, Known known) {
        if (op == ScalarOp.MULTIPLY && left.variable().isEmpty()) {
            return scaled(right, left.displacement(), known);
        }
        if (op == ScalarOp.MULTIPLY && right.variable().isEmpty()) {
            return scaled(left, right.displacement(), known);
        }
        if (op == ScalarOp.SHIFT_LEFT && right.variable().isEmpty()) {
            return scaled(left, 1L << right.displacement(), known);
        }
        boolean adds = op == ScalarOp.ADD;
        long displacement = left.displacement() + (adds ? right.displacement() : -right.displacement());
        if ((!adds && op != ScalarOp.SUBTRACT) || !canDisplace(known, displacement)) {
            return Optional.empty();
        }
        Optional<Ssa> variable = right.variable()
                .map(other -> adds && left.variable().isEmpty()
                        ? other
                        : operations.exact(
                                adds ? "arith.addi" : "arith.subi",
                                left.variable().orElseGet(() -> ir.constant(Type.I32, 0)),
                                other))
                .or(left::variable);
        return Optional.of(new HeldValue.Narrow(left.type(), known, variable, displacement));
    }

    private Optional<HeldValue> scaled(HeldValue.Narrow value, long factor, Known known) {
        long displacement = value.displacement() * factor;
        if (!canDisplace(known, displacement)) {
            return Optional.empty();
        }
        Optional<Ssa> variable =
                value.variable().map(word -> operations.exact("arith.muli", word, ir.constant(Type.I32, factor)));
        return Optional.of(new HeldValue.Narrow(value.type(), known, variable, displacement));
    }

    private static boolean canDisplace(Known known, long displacement) {
        return displacement == (int) displacement
                && known.isWithin(Integer.MIN_VALUE + displacement, Integer.MAX_VALUE + displacement);
    }

    private Ssa onWords(ScalarOp op, ElementType type, ElementType result, List<HeldValue> operands) {
        return primitives.apply(
                op,
                type,
                result,
                operands.stream()
                        .map(operand -> operand instanceof HeldValue.Narrow ? word(operand) : whole(operand))
                        .toList());
    }
}
