package dev.hone.codegen.simt.gpu;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.numerics.SimtArithmetic;
import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.RangeRules;
import dev.hone.codegen.simt.warp.WarpAnalysis;
import dev.hone.codegen.simt.warp.WarpFacts;
import dev.hone.codegen.simt.warp.WarpRules;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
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
    private final SimtArithmetic arithmetic;
    private final WarpAnalysis analysis;
    private final Ssa thread;
    private final List<Ssa> block;
    private final Reciprocals reciprocals;
    private final Map<Term.Size, HeldValue> sizes = new HashMap<>();
    private final Map<Register, HeldValue> registers = new HashMap<>();

    /** The thread's index and the block's three are i32. */
    TermEmitter(Ir ir, Gpu gpu, WarpAnalysis analysis, Ssa thread, List<Ssa> block) {
        this.ir = ir;
        this.analysis = analysis;
        this.thread = thread;
        this.block = block;
        operations = new GpuOperations(ir);
        reciprocals = new Reciprocals(ir);
        arithmetic = new SimtArithmetic(ir, MathStyle.of(gpu));
    }

    /** Computes each ranged extent at the kernel's start, so that no loop does. LLVM drops those that go unused. */
    void evaluateSizes(SimtKernel kernel) {
        kernel.allInstructions()
                .flatMap(Instruction::terms)
                .flatMap(term -> term.leaves(Term.Size.class))
                .forEach(size -> sizes.computeIfAbsent(size, this::evaluate));
    }

    private HeldValue evaluate(Term.Size size) {
        WarpFacts facts = analysis.of(size);
        Ssa held = carried(size.extent().evaluate(new SizeArithmetic()), facts);
        if (facts.range().isWithin(1, Integer.MAX_VALUE)) {
            reciprocals.prepare(held);
        }
        return value(ElementType.I64, facts, held);
    }

    private final class SizeArithmetic implements Extent.Evaluator<HeldValue> {
        @Override
        public HeldValue constant(long value) {
            return TermEmitter.this.constant(ElementType.I64, value);
        }

        @Override
        public HeldValue size(Extent.Symbol symbol) {
            return value(
                    ElementType.I64,
                    analysis.uniform(Range.of(Extent.of(symbol))),
                    ir.sizes().size(symbol));
        }

        @Override
        public HeldValue add(HeldValue left, HeldValue right) {
            return apply(ScalarOp.ADD, ElementType.I64, List.of(left, right));
        }

        @Override
        public HeldValue multiply(HeldValue left, HeldValue right) {
            return apply(ScalarOp.MULTIPLY, ElementType.I64, List.of(left, right));
        }

        @Override
        public HeldValue divide(HeldValue dividend, HeldValue divisor) {
            return apply(ScalarOp.DIVIDE, ElementType.I64, List.of(dividend, divisor));
        }

        @Override
        public HeldValue min(HeldValue left, HeldValue right) {
            return apply(ScalarOp.MIN, ElementType.I64, List.of(left, right));
        }
    }

    void set(Register register, HeldValue value) {
        registers.put(register, value);
    }

    /** For a value of which nothing is known. */
    void set(Register register, Ssa held) {
        set(register, value(register.type(), analysis.varying(Range.any(register.type())), held));
    }

    HeldValue of(Term term) {
        return switch (term) {
            case Register register -> requireNonNull(registers.get(register), register::toString);
            case Term.Constant constant -> {
                WarpFacts facts = analysis.of(constant);
                yield facts.range().isConstant()
                        ? constant(constant.type(), facts.range().low())
                        : new HeldValue.Whole(
                                constant.type(), facts, arithmetic.constant(constant.type(), constant.bits()));
            }
            case Term.ThreadIndex _ -> coordinate(term, thread);
            case Term.BlockIndex(int axis) -> coordinate(term, block.get(axis));
            case Term.Size size -> requireNonNull(sizes.get(size));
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
        WarpFacts facts = analysis.of(term);
        return value(
                term.type(),
                facts.withRange(facts.range().between(0, Math.min(facts.range().high(), Integer.MAX_VALUE))),
                word);
    }

    /** Of an integer type or bool. */
    HeldValue constant(ElementType type, long value) {
        WarpFacts facts = analysis.uniform(Range.constant(value));
        return HeldValue.Narrow.suits(type, facts.range())
                ? new HeldValue.Narrow(type, facts, Optional.empty(), value)
                : new HeldValue.Whole(type, facts, arithmetic.constant(type, value));
    }

    /** From a value that is held in its own type or, if it is known to fit one, in an i32. */
    HeldValue value(ElementType type, WarpFacts facts, Ssa held) {
        if (facts.range().isConstant()) {
            return constant(type, facts.range().low());
        }
        return HeldValue.Narrow.suits(type, facts.range())
                ? new HeldValue.Narrow(type, facts, Optional.of(truncated(held)), 0)
                : new HeldValue.Whole(type, facts, held);
    }

    /** In the form from which {@link #value} restores it, given what else is known to hold of it. */
    Ssa carried(HeldValue value, WarpFacts facts) {
        return HeldValue.Narrow.suits(value.type(), facts.range()) ? word(value) : whole(value);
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
                        : ir.convert(narrow.range().low() < 0 ? "arith.extsi" : "arith.extui", word(narrow), Type.I64);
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

        WarpFacts facts = WarpRules.apply(op, type, result, Lists.transform(operands, HeldValue::facts));
        if (facts.range().isConstant()) {
            return constant(result, facts.range().low());
        }
        if (op == ScalarOp.SELECT && operands.getFirst().range().isConstant()) {
            return operands.get(operands.getFirst().range().low() == 0 ? 2 : 1);
        }
        return narrowly(op, result, operands, facts)
                .orElseGet(() -> value(
                        result,
                        facts,
                        arithmetic.apply(
                                op,
                                type,
                                result,
                                operands.stream().map(this::whole).toList())));
    }

    /** Empty unless the operands and the result, before it would wrap, all fit an i32. */
    private Optional<HeldValue> narrowly(ScalarOp op, ElementType result, List<HeldValue> operands, WarpFacts facts) {
        if (!(operands.get(op == ScalarOp.SELECT ? 1 : 0) instanceof HeldValue.Narrow left)
                || !(operands.getLast() instanceof HeldValue.Narrow right)) {
            return Optional.empty();
        }
        if (op.isComparison() || (op == ScalarOp.CAST && result.isFloat())) {
            return Optional.of(value(result, facts, onWords(op, ElementType.I32, result, operands)));
        }

        if (!HeldValue.Narrow.suits(
                        result,
                        RangeRules.apply(
                                op, ElementType.I64, ElementType.I64, Lists.transform(operands, HeldValue::range)))
                || !facts.range().fits(ElementType.I32)
                || (op.isShift() && !right.range().isWithin(0, Integer.SIZE - 2))) {
            return Optional.empty();
        }
        if (op == ScalarOp.CAST || op == ScalarOp.BITCAST) {
            return Optional.of(new HeldValue.Narrow(result, facts, left.variable(), left.displacement()));
        }
        ElementType type = left.range().low() >= 0 && right.range().low() >= 0 ? ElementType.U32 : ElementType.I32;
        if (op.divides()
                && type == ElementType.U32
                && right.displacement() == 0
                && right.variable().filter(reciprocals::has).isPresent()) {
            return Optional.of(value(result, facts, reciprocals.divide(op, word(left), word(right))));
        }
        return linear(op, left, right, facts)
                .or(() -> Optional.of(value(result, facts, onWords(op, type, type, operands))));
    }

    /** Empty unless the constant part of the result can be kept apart. */
    private Optional<HeldValue> linear(ScalarOp op, HeldValue.Narrow left, HeldValue.Narrow right, WarpFacts facts) {
        if (op == ScalarOp.MULTIPLY && left.variable().isEmpty()) {
            return scaled(right, left.displacement(), facts);
        }
        if (op == ScalarOp.MULTIPLY && right.variable().isEmpty()) {
            return scaled(left, right.displacement(), facts);
        }
        if (op == ScalarOp.SHIFT_LEFT && right.variable().isEmpty()) {
            return scaled(left, 1L << right.displacement(), facts);
        }
        boolean adds = op == ScalarOp.ADD;
        long displacement = left.displacement() + (adds ? right.displacement() : -right.displacement());
        if ((!adds && op != ScalarOp.SUBTRACT) || !canDisplace(facts, displacement)) {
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
        return Optional.of(new HeldValue.Narrow(left.type(), facts, variable, displacement));
    }

    private Optional<HeldValue> scaled(HeldValue.Narrow value, long factor, WarpFacts facts) {
        long displacement = value.displacement() * factor;
        if (!canDisplace(facts, displacement)) {
            return Optional.empty();
        }
        Optional<Ssa> variable =
                value.variable().map(word -> operations.exact("arith.muli", word, ir.constant(Type.I32, factor)));
        return Optional.of(new HeldValue.Narrow(value.type(), facts, variable, displacement));
    }

    private static boolean canDisplace(WarpFacts facts, long displacement) {
        return displacement == (int) displacement
                && facts.range().isWithin(Integer.MIN_VALUE + displacement, Integer.MAX_VALUE + displacement);
    }

    private Ssa onWords(ScalarOp op, ElementType type, ElementType result, List<HeldValue> operands) {
        return arithmetic.apply(
                op,
                type,
                result,
                operands.stream()
                        .map(operand -> operand instanceof HeldValue.Narrow ? word(operand) : whole(operand))
                        .toList());
    }
}
