package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Span;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Lowers statements. Each method tells whether execution can go on after its statement, whatever conditions hold. */
record Statements(Frame frame) {
    /** In the current scope. */
    boolean lower(List<Statement> block) {
        boolean goesOn = true;
        for (Statement statement : block) {
            frame.context.budget().spend(1);
            goesOn &= lower(statement);
        }
        if (frame.context.allowsUnknowns()) {
            block.forEach(this::checkNested);
        }
        return goesOn;
    }

    private boolean lower(Statement statement) {
        DiagnosticSink report = frame.context.report();
        switch (statement) {
            case Statement.Assign assign -> new Assignments(frame).lower(assign);
            case Statement.Evaluate evaluate -> evaluate(evaluate.value());
            case Statement.If branch -> {
                return branch(branch);
            }
            case Statement.For loop -> new Loops(frame).counted(loop);
            case Statement.While loop -> {
                return new Loops(frame).conditional(loop);
            }
            case Statement.Return exit ->
                frame.exits.leaveFunction(
                        exit, exit.value().map(frame.expressions()::lower), frame.variables.isAtTop());
            case Statement.Break _, Statement.Continue _ -> frame.exits.leaveIteration(statement);
            case Statement.Assert assertion -> check(assertion);
            case Statement.Function function ->
                frame.variables.declare(function.name().text(), Variable.Kind.CONSTEXPR, nested(function));
            case Statement.ClassDefinition type ->
                refuse(type.span(), "a jit function cannot define a class", List.of(type.name()));
            case Statement.Import imports ->
                refuse(
                        imports.span(),
                        "a jit function cannot import",
                        imports.aliases().stream().map(Statement.Alias::name).toList());
            case Statement.Outer outer ->
                report.error(outer.span(), "a jit function cannot assign to variables outside it");
            case Statement.Other other -> {
                refuse(other.span(), other.message(), other.names());
                return lower(other.body());
            }
        }
        return !(statement instanceof Statement.Return
                || statement instanceof Statement.Break
                || statement instanceof Statement.Continue);
    }

    private void refuse(Span span, String message, List<Expression.Name> names) {
        frame.context.report().error(span, message);
        names.forEach(new Assignments(frame)::spoil);
    }

    private void evaluate(Expression expression) {
        if (expression.span().text().equals("...")) {
            return;
        }
        AveValue value = frame.expressions().lower(expression).value();
        if (value instanceof AveValue.Symbol || value instanceof AveValue.Helper) {
            frame.context
                    .report()
                    .error(
                            expression.span(),
                            "this names " + value.description() + ", and does not call it",
                            "add the arguments in parentheses");
        }
    }

    private boolean branch(Statement.If branch) {
        SimtBuilder builder = frame.context.builder();
        AveValue.Scalar condition =
                frame.context.scalars().condition(frame.expressions().lower(branch.condition()));
        SimtBuilder.Fragment<Boolean> whenTrue = builder.capture(
                condition.mayBe(true), () -> frame.variables.inBlock(false, () -> lower(branch.whenTrue())));
        SimtBuilder.Fragment<Boolean> whenFalse = builder.capture(
                condition.mayBe(false), () -> frame.variables.inBlock(false, () -> lower(branch.whenFalse())));
        builder.branch(condition.term(), whenTrue.instructions(), whenFalse.instructions());
        if (!(whenTrue.value() && !TermFolding.is(condition.term(), 0))
                && !(whenFalse.value() && !TermFolding.is(condition.term(), 1))) {
            builder.endBlock();
        }
        return whenTrue.value() || whenFalse.value();
    }

    private void check(Statement.Assert assertion) {
        LoweringContext context = frame.context;
        SimtBuilder builder = context.builder();
        Span span = assertion.condition().span();
        context.report().warn(assertion.span(), "Hone checks an `assert`, and upstream Ave ignores it");
        AveValue.Scalar holds = context.scalars().truth(frame.expressions().lower(assertion.condition()));
        if (holds.isStatic()
                && TermFolding.is(holds.term(), 0)
                && builder.isReachable()
                && frame.variables.isAtTop()
                && frame.caller.isEmpty()) {
            context.report().error(span, "this assertion fails");
        }
        builder.branch(
                builder.not(holds.term()),
                List.of(new Instruction.Fail("this assertion fails", List.of(), span)),
                List.of());
    }

    private AveValue.Helper nested(Statement.Function function) {
        return new AveValue.Helper(function, frame.function.host(), Optional.of(frame.variables));
    }

    /** A nested function is checked even if nothing calls it, once the others of its block are defined. */
    private void checkNested(Statement statement) {
        if (statement instanceof Statement.Function function) {
            frame.context
                    .builder()
                    .block(
                            false,
                            () -> new Root(frame.context, nested(function), Map.of(), Map.of(), Map.of()).lower());
        }
    }
}
