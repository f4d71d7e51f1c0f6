package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Lowers loops. A {@code for} that nothing leaves early stays a counted loop, with no flags. */
record Loops(Frame frame) {
    /** A counter that goes up, and the loop's variable in terms of it. */
    private record Range(Term start, Term stop, Term step, UnaryOperator<Term> variable) {}

    void counted(Statement.For loop) {
        LoweringContext context = frame.context;
        SimtBuilder builder = context.builder();
        Term unknown = AveValue.Scalar.pending(ScalarType.INDEX).term();
        Range range = context.report()
                .attempt(() -> range(loop.iterable()))
                .orElse(new Range(unknown, unknown, unknown, counter -> counter));
        Register counter = new Register("counter", ElementType.I64);
        Exits.Loop exits = new Exits.Loop();
        boolean isEntered = !TermFolding.is(builder.apply(ScalarOp.LESS, range.start(), range.stop()), 0);
        frame.variables.enterLoop(loop.body());
        List<Instruction> body = frame.exits.iteration(
                exits,
                isEntered,
                () -> frame.variables.inBlock(true, () -> {
                    declare(loop.target(), range.variable().apply(counter));
                    return frame.statements().lower(loop.body());
                }));
        if (!isEntered) {
            return;
        }
        if (!exits.endsEarly) {
            builder.emit(new Instruction.For(counter, range.start(), range.stop(), range.step(), body));
            return;
        }
        Term isInRange = counter.apply(ScalarOp.LESS, range.stop());
        builder.emit(new Instruction.Declare(counter, range.start()));
        repeat(exits, isInRange, body, () -> {
            builder.assign(counter, counter.plus(range.step()));
            builder.assign(exits.goesOn, exits.goesOn.apply(ScalarOp.AND, isInRange));
        });
    }

    /** Tells whether the loop can end other than by a {@code return}. */
    boolean conditional(Statement.While loop) {
        SimtBuilder builder = frame.context.builder();
        Exits.Loop exits = new Exits.Loop();
        frame.variables.enterLoop(loop.body());
        return frame.variables.inBlock(true, () -> {
            SimtBuilder.Fragment<AveValue.Scalar> first = builder.capture(true, () -> condition(loop));
            builder.splice(first.instructions());
            if (first.instructions().stream()
                    .flatMap(Instruction::withNested)
                    .anyMatch(each -> each instanceof Instruction.Print
                            || (each instanceof Instruction.Store && ShortCircuits.hasEffect(each, Set.of())))) {
                frame.context
                        .report()
                        .warn(
                                loop.condition().span(),
                                "this condition has effects, and upstream Ave evaluates it once more before the loop");
            }
            List<Instruction> body = frame.exits.iteration(
                    exits,
                    first.value().mayBe(true),
                    () -> frame.variables.inBlock(
                            false, () -> frame.statements().lower(loop.body())));
            repeat(exits, first.value().term(), body, () -> {
                List<Instruction> again = builder.block(
                        true, () -> builder.assign(exits.goesOn, condition(loop).term()));
                builder.branch(exits.endsEarly ? exits.goesOn : SimtBuilder.TRUE, again, List.of());
            });
            AveValue.Scalar condition = first.value();
            return exits.breaks
                    || !(condition.isPending() || (condition.isStatic() && TermFolding.is(condition.term(), 1)));
        });
    }

    private AveValue.Scalar condition(Statement.While loop) {
        return frame.context.scalars().condition(frame.expressions().lower(loop.condition()));
    }

    private void repeat(Exits.Loop exits, Term isEntered, List<Instruction> body, Runnable advance) {
        SimtBuilder builder = frame.context.builder();
        builder.emit(new Instruction.Declare(exits.goesOn, isEntered));
        builder.emit(new Instruction.While(exits.goesOn, builder.block(true, () -> {
            builder.splice(body);
            advance.run();
        })));
        frame.exits.after(exits);
    }

    private void declare(Expression target, Term value) {
        if (target instanceof Expression.Name name) {
            frame.variables.declare(name.text(), Variable.Kind.GIVEN, AveValue.Scalar.runtime(ScalarType.INDEX, value));
        } else {
            frame.context.report().error(target.span(), "a loop's variable is one name");
            new Assignments(frame).spoil(target);
        }
    }

    private Range range(Expression iterable) {
        Optional<Operand> callee = iterable instanceof Expression.Call call
                ? Optional.of(frame.expressions().head(call.callee()))
                : Optional.empty();
        if (!(iterable instanceof Expression.Call call)
                || !callee.orElseThrow().value().equals(Symbols.RANGE)) {
            throw callee.filter(Operand::isUnknown).isPresent()
                    ? Rejection.silent()
                    : new Rejection(iterable.span(), "a `for` loop can only run over `al.range(...)`");
        }
        SimtBuilder builder = frame.context.builder();
        List<Operand> arguments = frame.expressions().lowerAll(call.arguments());
        Expressions.refuseKeywords(call);
        if (arguments.isEmpty() || arguments.size() > 3) {
            throw new Rejection(call.span(), "`al.range` takes `stop`, `start, stop` or `start, stop, step`");
        }
        List<Term> bounds = arguments.stream()
                .map(argument -> builder.let("bound", frame.context.scalars().index(argument)))
                .toList();
        return stepped(
                bounds.size() == 1 ? SimtBuilder.index(0) : bounds.getFirst(),
                bounds.get(bounds.size() == 1 ? 0 : 1),
                bounds.size() == 3 ? bounds.getLast() : SimtBuilder.index(1),
                arguments.getLast().span());
    }

    /** Unless the step is known to be positive, the counter is the distance from the start. */
    private Range stepped(Term start, Term stop, Term step, Span span) {
        SimtBuilder builder = frame.context.builder();
        if (TermFolding.integer(step).orElse(0) > 0) {
            return new Range(start, stop, step, counter -> counter);
        }
        if (TermFolding.is(step, 0) && builder.isReachable()) {
            throw new Rejection(span, "the step of a range cannot be 0");
        }
        if (TermFolding.integer(step).orElse(0) < 0) {
            frame.context
                    .report()
                    .warn(
                            span,
                            "this loop counts down here, which upstream Ave cannot",
                            "count up, and subtract from the start");
        }
        Term isDown = builder.apply(ScalarOp.LESS, step, 0);
        Term sign = builder.let(
                "sign", builder.apply(ScalarOp.SELECT, isDown, SimtBuilder.index(-1), SimtBuilder.index(1)));
        Term distance = builder.let(
                "bound", builder.apply(ScalarOp.MULTIPLY, builder.apply(ScalarOp.SUBTRACT, stop, start), sign));
        return new Range(
                SimtBuilder.index(0),
                distance,
                builder.let("bound", builder.apply(ScalarOp.MULTIPLY, step, sign)),
                counter -> builder.apply(ScalarOp.ADD, start, builder.apply(ScalarOp.MULTIPLY, counter, sign)));
    }
}
