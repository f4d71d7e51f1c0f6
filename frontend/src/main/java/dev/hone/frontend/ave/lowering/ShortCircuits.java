package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.scalar.InfixOperators;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * {@code and}, {@code or}, chained comparisons and conditional expressions. Ave evaluates every operand. One whose only
 * effect is to read memory is put under its condition all the same, since a CPU may not survive a read out of range.
 */
record ShortCircuits(Frame frame) {
    /** These affect no other lane and no memory. */
    private static final Set<Intrinsic> SKIPPABLE = Set.of(
            Intrinsic.MAKE_RESOURCE,
            Intrinsic.BUFFER_LOAD,
            Intrinsic.RECIPROCAL,
            Intrinsic.PERMUTE_BYTES,
            Intrinsic.PACK_FP8,
            Intrinsic.PACK_BF8);

    /** A value, and the instructions that have to run before it is read, if it is needed. */
    private record Arm(List<Instruction> deferred, Operand operand) {}

    /** An arm in the result's type. Its terms are asked for after its instructions, since converting may emit more. */
    private record Choice(List<Instruction> deferred, Supplier<List<Term>> terms) {}

    /** From the operator at an index on, whose left operand is given. */
    AveValue.Scalar compare(Expression.Comparison chain, int index, Operand left) {
        LoweringContext context = frame.context;
        Operand right = frame.expressions().lower(chain.operands().get(index + 1));
        ScalarOp op = InfixOperators.meaning(chain.operators().get(index));
        AveValue.Scalar holds = context.report()
                .attempt(() -> context.operators().onScalars(chain.span(), op, left, right))
                .orElseGet(() -> AveValue.Scalar.pending(ScalarType.BOOL));
        return index + 1 == chain.operators().size()
                ? holds
                : combine(true, holds, () -> new Operand(chain.span(), compare(chain, index + 1, right)));
    }

    AveValue logical(Expression.Logical logical) {
        Scalars scalars = frame.context.scalars();
        Expression right = logical.right();
        return combine(
                logical.isAnd(),
                scalars.truth(frame.expressions().lower(logical.left())),
                () -> new Operand(
                        right.span(), scalars.truth(frame.expressions().lower(right))));
    }

    private AveValue.Scalar combine(boolean isAnd, AveValue.Scalar left, Supplier<Operand> right) {
        SimtBuilder builder = frame.context.builder();
        Arm arm = arm(left.mayBe(isAnd), right);
        AveValue.Scalar second = (AveValue.Scalar) arm.operand().value();
        if (arm.deferred().isEmpty()) {
            return AveValue.Scalar.from(
                    ScalarType.BOOL,
                    builder.apply(isAnd ? ScalarOp.AND : ScalarOp.OR, left.term(), second.term()),
                    left,
                    second);
        }
        Register result = builder.variable("holds", left.term());
        Choice rest = new Choice(arm.deferred(), () -> List.of(second.term()));
        builder.branch(isAnd ? result : result.not(), assigning(rest, List.of(result)), List.of());
        return AveValue.Scalar.runtime(ScalarType.BOOL, result);
    }

    AveValue conditional(Expression.Conditional choice) {
        Expressions expressions = frame.expressions();
        AveValue.Scalar condition = frame.context.scalars().condition(expressions.lower(choice.condition()));
        Arm first = arm(condition.mayBe(true), () -> loaded(expressions.lower(choice.whenTrue())));
        Arm second = arm(condition.mayBe(false), () -> loaded(expressions.lower(choice.whenFalse())));
        return select(choice.span(), condition, first, second);
    }

    /** {@code al.select}, whose operands are already evaluated. */
    AveValue select(Span span, AveValue.Scalar condition, Operand whenTrue, Operand whenFalse) {
        return select(span, condition, new Arm(List.of(), whenTrue), new Arm(List.of(), whenFalse));
    }

    private AveValue select(Span span, AveValue.Scalar condition, Arm first, Arm second) {
        LoweringContext context = frame.context;
        if (context.vectors().areVectors(first.operand(), second.operand())
                && first.operand().value() instanceof AveValue.Vector model) {
            Supplier<List<Term>> other =
                    () -> context.vectors().like(model, second.operand()).elements();
            return model.with(choose(
                    condition.term(),
                    model.element(),
                    model.elements().size(),
                    new Choice(first.deferred(), model::elements),
                    new Choice(second.deferred(), other)));
        }
        AveValue.Scalar left = context.scalars().scalar(first.operand());
        AveValue.Scalar right = context.scalars().scalar(second.operand());
        ScalarType type = ScalarCasts.common(span, left.type(), right.type());
        List<Term> chosen =
                choose(condition.term(), type, 1, promoted(first, left, type), promoted(second, right, type));
        return AveValue.Scalar.from(type, chosen.getFirst(), condition, left, right);
    }

    private Choice promoted(Arm arm, AveValue.Scalar value, ScalarType type) {
        ScalarCasts casts = frame.context.casts();
        return new Choice(
                arm.deferred(),
                () -> List.of(casts.promoted(arm.operand().span(), value, type).term()));
    }

    private List<Term> choose(Term condition, ScalarType type, int count, Choice first, Choice second) {
        SimtBuilder builder = frame.context.builder();
        if (first.deferred().isEmpty() && second.deferred().isEmpty()) {
            Term shared = count == 1 ? condition : builder.let(condition);
            List<Term> left = first.terms().get();
            List<Term> right = second.terms().get();
            return IntStream.range(0, count)
                    .mapToObj(index -> builder.apply(ScalarOp.SELECT, shared, left.get(index), right.get(index)))
                    .toList();
        }
        List<Register> results = Stream.generate(() -> builder.variable("chosen", Term.of(type.held(), 0)))
                .limit(count)
                .toList();
        builder.branch(condition, assigning(first, results), assigning(second, results));
        return List.copyOf(results);
    }

    private List<Instruction> assigning(Choice choice, List<Register> results) {
        SimtBuilder builder = frame.context.builder();
        return builder.block(true, () -> {
            builder.splice(choice.deferred());
            List<Term> terms = choice.terms().get();
            IntStream.range(0, results.size()).forEach(index -> builder.assign(results.get(index), terms.get(index)));
        });
    }

    /** A tensor of one element is read within its arm. */
    private Operand loaded(Operand operand) {
        return operand.value() instanceof AveValue.Tensor
                ? frame.step(operand.span(), () -> frame.context.scalars().scalar(operand))
                : operand;
    }

    private Arm arm(boolean mayBeNeeded, Supplier<Operand> operand) {
        LoweringContext context = frame.context;
        SimtBuilder builder = context.builder();
        int earlier = context.allocator().handedOut().size();
        SimtBuilder.Fragment<Operand> fragment =
                builder.capture(true, () -> builder.speculating(!mayBeNeeded, operand));
        List<Memory> memories = context.allocator().handedOut();
        Set<Memory> own = Set.copyOf(memories.subList(earlier, memories.size()));
        List<Instruction> all = fragment.instructions().stream()
                .flatMap(Instruction::withNested)
                .toList();
        if (all.stream()
                        .anyMatch(instruction ->
                                instruction instanceof Instruction.Load || instruction instanceof Instruction.Fail)
                && all.stream().noneMatch(instruction -> hasEffect(instruction, own))) {
            return new Arm(fragment.instructions(), fragment.value());
        }
        builder.splice(fragment.instructions());
        return new Arm(List.of(), fragment.value());
    }

    /** Writing to local memory that the instructions themselves asked for is none. */
    static boolean hasEffect(Instruction instruction, Set<Memory> own) {
        return switch (instruction) {
            case Instruction.Store store ->
                store.address().memory().space() != Memory.Space.LOCAL
                        || !own.contains(store.address().memory());
            case Instruction.Call call -> !SKIPPABLE.contains(call.intrinsic());
            case Instruction.Barrier _, Instruction.Print _, Instruction.Publish _ -> true;
            case Instruction.Declare _,
                    Instruction.Assign _,
                    Instruction.Load _,
                    Instruction.If _,
                    Instruction.For _,
                    Instruction.While _,
                    Instruction.Fail _ -> false;
        };
    }
}
