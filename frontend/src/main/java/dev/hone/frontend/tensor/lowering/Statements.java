package dev.hone.frontend.tensor.lowering;

import com.google.common.collect.Streams;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.Identifier;
import dev.hone.frontend.tensor.syntax.Statement;
import dev.hone.frontend.tensor.syntax.TypeExpression;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Lowers the statements that hold no others. A rejected one is reported, and leaves things usable for the next. */
record Statements(GraphBuilder graph, Frame frame, Expressions expressions) {
    void declare(Statement.Declare declare) {
        List<Statement.Variable> variables = declare.variables();
        Optional<List<LocatedOperand>> values =
                frame.attempt(() -> expressions.values(declare.values(), variables.size()));
        for (int index = 0; index < variables.size(); index++) {
            Identifier name = variables.get(index).name();
            Optional<LocatedOperand> value =
                    values.isPresent() ? Optional.of(values.get().get(index)) : Optional.empty();
            Optional<TypeExpression> annotation = variables.get(index).type();
            Optional<? extends Operand> initial = annotation.isPresent()
                    ? annotated(name, annotation.get(), value)
                    : value.flatMap(term -> frame.attempt(() -> inferred(name, term)));
            initial.ifPresent(operand -> frame.bind(name, operand));
        }
    }

    /** The variable has its declared type even if its value is in error. */
    private Optional<Computed> annotated(Identifier name, TypeExpression annotation, Optional<LocatedOperand> value) {
        return frame.attempt(() -> new StaticValues(expressions).type(annotation))
                .map(type -> value.flatMap(term ->
                                frame.attempt(() -> Adaptation.conform(graph, term, type, name + " is declared as")))
                        .orElseGet(() -> graph.zeros(type, name.span())));
    }

    private Operand inferred(Identifier name, LocatedOperand value) {
        if (value.operand() instanceof Operand.Constant && !frame.isReassigned(name)) {
            return value.operand();
        }
        if (value.operand() instanceof Operand.Adaptable adaptable && adaptable.family() != Family.BOOL) {
            frame.markDefaulted(name);
        }
        return Adaptation.settle(graph, value);
    }

    void assign(Statement.Assign assign) {
        frame.check(() -> {
            List<LocatedOperand> values =
                    expressions.values(assign.values(), assign.targets().size());
            Streams.forEachPair(assign.targets().stream(), values.stream(), this::assign);
        });
    }

    private void assign(Statement.Target target, LocatedOperand value) {
        Identifier declaration = frame.declaration(target.variable());
        LocatedOperand variable = frame.read(target.variable());
        Computed current = (Computed) variable.operand();
        if (!target.indices().isEmpty()) {
            frame.bind(
                    declaration,
                    ShapeOperations.insert(graph, current, target, expressions.terms(target.indices()), value));
            return;
        }
        try {
            frame.bind(declaration, Adaptation.conform(graph, value, current.type(), declaration + " is"));
        } catch (Rejection rejection) {
            String note = "note: %s keeps the type it was declared with, on line %d"
                    .formatted(declaration, declaration.span().line());
            String hint = "to give it another, write `var %s: %s = ...`".formatted(declaration.name(), value);
            throw rejection.withNote(Optional.of(note)).withNoteIf(variable.defaulted(), hint);
        }
    }

    void perform(Statement.Perform perform) {
        // A result that is dropped is still computed, since it may fail.
        frame.check(() -> expressions.results(perform.call()).forEach(result -> Adaptation.settle(graph, result)));
    }

    List<Computed> results(Statement.Return statement, List<ValueType> types) {
        return frame.attempt(() -> results(expressions.values(statement.values(), types.size()), types))
                .orElseGet(() -> graph.zeros(types, statement.span()));
    }

    private List<Computed> results(List<LocatedOperand> values, List<ValueType> types) {
        Identifier function = frame.function().definition().name();
        List<Computed> results = new ArrayList<>();
        for (int index = 0; index < types.size(); index++) {
            String demand =
                    types.size() == 1 ? function + " returns" : "result " + (index + 1) + " of " + function + " is";
            results.add(Adaptation.conform(graph, values.get(index), types.get(index), demand));
        }
        return results;
    }

    /** A scalar bool: constant if it can be, and a stand-in if it is in error. */
    Operand condition(Expression expression) {
        return frame.attempt(() -> condition(expressions.term(expression)))
                .orElseGet(() -> graph.zeros(ValueType.scalar(ElementType.BOOL), expression.span()));
    }

    private Operand condition(LocatedOperand term) {
        boolean isBool = Adaptation.canBecome(term.operand(), ElementType.BOOL);
        if (!isBool || !term.shape().isScalar()) {
            throw new Rejection(
                    term.span(),
                    "a condition must be a scalar bool, but this is " + term,
                    term.shape().isScalar()
                            ? "compare it, as in `" + term.text() + " != 0`"
                            : "reduce " + (isBool ? "it" : "a comparison")
                                    + " with `all` or `any`, or choose element by element with `where`");
        }
        return term.operand() instanceof Operand.Deferred
                ? Adaptation.adapt(graph, term, ElementType.BOOL)
                : term.operand();
    }

    /** An i64, or a stand-in if it is in error. */
    Computed loopBound(Expression expression) {
        return frame.attempt(() -> Adaptation.position(graph, expressions.term(expression), "a loop bound"))
                .orElseGet(() -> graph.zeros(ValueType.scalar(ElementType.I64), expression.span()));
    }
}
