package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.names.Invocation;
import dev.hone.frontend.tensor.syntax.Expression;
import java.util.ArrayList;
import java.util.List;

/** Evaluates the expressions of one call of a function, from left to right. */
record Expressions(Inliner inliner, GraphBuilder graph, Frame frame) {
    List<LocatedOperand> terms(List<Expression> expressions) {
        List<LocatedOperand> terms = new ArrayList<>(expressions.size());
        for (Expression expression : expressions) {
            terms.add(term(expression));
        }
        return terms;
    }

    /** The right side of a declaration, an assignment or a return, where one call may give several values. */
    List<LocatedOperand> values(List<Expression> expressions, int count) {
        List<LocatedOperand> values = expressions.size() == 1 && expressions.getFirst() instanceof Expression.Call call
                ? results(call)
                : terms(expressions);
        if (values.size() == 1) {
            FloorDivisions.refuse(
                    frame, expressions.getFirst(), values.getFirst().operand());
        }
        if (values.size() != count) {
            throw Rejection.silent();
        }
        return values;
    }

    List<LocatedOperand> results(Expression.Call call) {
        List<? extends Operand> results = switch (frame.invocation(call)) {
            case Invocation.OfBuiltin builtin -> {
                String name = builtin.builtin().toString();
                Site site = Site.quoting(graph, name, call.span());
                yield graph.inCall(name, true, call.span(), () -> BuiltinCall.lower(site, this, builtin));
            }
            case Invocation.OfFunction function -> inliner.call(function, call.span(), frame, this);
        };
        return results.stream()
                .map(result -> new LocatedOperand(result, call.span()))
                .toList();
    }

    LocatedOperand term(Expression expression) {
        graph.budget().spend(1);
        LocatedOperand term = switch (expression) {
            case Expression.Literal(var value, var span) -> new LocatedOperand(Operand.Known.of(value), span);
            case Expression.Name name -> frame.read(name.identifier());
            case Expression.Brackets(var elements, var span) ->
                new LocatedOperand(
                        ShapeOperations.stack(new Site(graph, "a tensor literal", span), terms(elements)), span);
            case Expression.Negation(var operand, var span) -> operate("-", ScalarOp.NEGATE, span, term(operand));
            case Expression.Chain chain -> chain(chain);
            case Expression.Index(var source, var indices, var span) ->
                new LocatedOperand(ShapeOperations.extract(graph, term(source), terms(indices), span), span);
            case Expression.Call call -> values(List.of(call), 1).getFirst();
        };
        FloorDivisions.refuse(frame, expression, term.operand());
        return term;
    }

    private LocatedOperand chain(Expression.Chain chain) {
        LocatedOperand left = term(chain.first());
        for (Expression.Link link : chain.links()) {
            left = operate(link.operator().text(), link.function(), link.span(), left, term(link.operand()));
        }
        return left;
    }

    private LocatedOperand operate(String symbol, ScalarOp function, Span span, LocatedOperand... operands) {
        Site site = Site.quoting(graph, symbol, span);
        return new LocatedOperand(Elementwise.apply(site, function, List.of(operands)), span);
    }
}
