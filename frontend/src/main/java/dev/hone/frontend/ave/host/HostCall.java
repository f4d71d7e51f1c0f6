package dev.hone.frontend.ave.host;

import com.google.common.collect.Streams;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.ave.python.Statement;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** One call of a host function that only computes, such as a rounding-up division. Any other statement abandons it. */
final class HostCall implements Environment {
    private enum Outcome {
        NEXT,
        BREAK,
        CONTINUE,
        RETURN
    }

    private final Evaluator evaluator;
    private final Statement.Function function;
    private final Scope scope;
    private final Site site;
    private final Map<String, HostValue> variables = new HashMap<>();
    private Optional<HostValue> result = Optional.empty();

    HostCall(Evaluator evaluator, Meaning.Function callee, Site site) {
        this.evaluator = evaluator;
        this.function = callee.definition();
        this.scope = callee.scope();
        this.site = site;
    }

    HostValue run(Expression.Call call, Environment caller) {
        if (function.flaw().isPresent() || !function.decorators().isEmpty()) {
            throw refusal("has a decorator or special parameters");
        }
        bind(call, caller);
        run(function.body());
        return result.orElseThrow(() -> refusal("returns nothing"));
    }

    @Override
    public Optional<HostValue> local(Name name) {
        HostValue value = variables.get(name.text());
        if (value == null && scope.last(name.text()).isPresent()) {
            throw refusal("uses " + name + " before it has a value");
        }
        return Optional.ofNullable(value);
    }

    @Override
    public Optional<HostBinding> resolve(Name name) {
        Optional<HostBinding> definition = scope.captured(name.text());
        if (definition.isPresent() && !site.follows(definition.get())) {
            throw refusal("uses " + name + " before its last assignment");
        }
        return definition;
    }

    @Override
    public Site site(Expression.Call call) {
        return site;
    }

    private void bind(Expression.Call call, Environment caller) {
        List<Statement.Parameter> parameters = function.parameters();
        List<HostValue> positional = evaluator.evaluateAll(call.arguments(), caller);
        Map<String, HostValue> named = new HashMap<>();
        call.keywords()
                .forEach(keyword -> named.put(keyword.name().text(), evaluator.evaluate(keyword.value(), caller)));
        for (int index = 0; index < parameters.size(); index++) {
            Statement.Parameter parameter = parameters.get(index);
            HostValue value = index < positional.size()
                    ? positional.get(index)
                    : named.remove(parameter.name().text());
            if (value == null) {
                Expression fallback =
                        parameter.defaultValue().orElseThrow(() -> refusal("gets no " + parameter.name()));
                value = evaluator.evaluate(fallback, scope.parent().orElseThrow());
            }
            variables.put(parameter.name().text(), value);
        }
        if (positional.size() > parameters.size() || !named.isEmpty()) {
            throw refusal("takes other arguments");
        }
    }

    private Outcome run(List<Statement> block) {
        for (Statement statement : block) {
            Outcome outcome = evaluator.deeper(() -> run(statement));
            if (outcome != Outcome.NEXT) {
                return outcome;
            }
        }
        return Outcome.NEXT;
    }

    private Outcome run(Statement statement) {
        return switch (statement) {
            case Statement.Assign assign -> {
                HostValue value = evaluator.evaluate(assign.value(), this);
                assign.targets().forEach(target -> assign(target, value));
                yield Outcome.NEXT;
            }
            case Statement.Evaluate evaluate -> {
                evaluator.evaluate(evaluate.value(), this);
                yield Outcome.NEXT;
            }
            case Statement.Assert assertion -> {
                if (!holds(assertion.condition())) {
                    throw refusal(
                            "fails its assertion on line " + assertion.span().line());
                }
                yield Outcome.NEXT;
            }
            case Statement.If branch -> run(holds(branch.condition()) ? branch.whenTrue() : branch.whenFalse());
            case Statement.While loop -> repeat(() -> holds(loop.condition()), loop.body());
            case Statement.For loop -> {
                Iterator<HostValue> items = items(loop.iterable());
                yield repeat(() -> advance(loop.target(), items), loop.body());
            }
            case Statement.Return exit -> {
                result = exit.value().map(value -> evaluator.evaluate(value, this));
                yield Outcome.RETURN;
            }
            case Statement.Break _ -> Outcome.BREAK;
            case Statement.Continue _ -> Outcome.CONTINUE;
            case Statement.Function _,
                    Statement.ClassDefinition _,
                    Statement.Import _,
                    Statement.Outer _,
                    Statement.Other _ ->
                throw refusal("reaches a statement on line %d that Hone does not run"
                        .formatted(statement.span().line()));
        };
    }

    private Outcome repeat(BooleanSupplier advances, List<Statement> body) {
        while (evaluator.deeper(advances::getAsBoolean)) {
            Outcome outcome = run(body);
            if (outcome == Outcome.RETURN || outcome == Outcome.BREAK) {
                return outcome == Outcome.RETURN ? outcome : Outcome.NEXT;
            }
        }
        return Outcome.NEXT;
    }

    private boolean advance(Expression target, Iterator<HostValue> items) {
        boolean hasNext = items.hasNext();
        if (hasNext) {
            assign(target, items.next());
        }
        return hasNext;
    }

    private Iterator<HostValue> items(Expression iterable) {
        if (!(iterable instanceof Expression.Call call
                && call.callee() instanceof Name name
                && name.text().equals("range")
                && local(name).isEmpty()
                && resolve(name).isEmpty())) {
            return PythonBuiltins.items(evaluator.evaluate(iterable, this)).iterator();
        }
        List<BigInteger> bounds = evaluator.evaluateAll(call.arguments(), this).stream()
                .map(PythonArithmetic::integer)
                .toList();
        BigInteger step = bounds.size() == 3 ? bounds.getLast() : BigInteger.ONE;
        if (bounds.isEmpty()
                || bounds.size() > 3
                || step.signum() == 0
                || !call.keywords().isEmpty()) {
            throw refusal("has an invalid range on line " + call.span().line());
        }
        BigInteger stop = bounds.get(bounds.size() == 1 ? 0 : 1);
        return Stream.iterate(
                        bounds.size() == 1 ? BigInteger.ZERO : bounds.getFirst(),
                        item -> stop.subtract(item).signum() == step.signum(),
                        step::add)
                .<HostValue>map(HostValue.Int::new)
                .iterator();
    }

    private void assign(Expression target, HostValue value) {
        if (target instanceof Name name) {
            variables.put(name.text(), value);
        } else if (target instanceof Expression.Tuple tuple
                && tuple.items().size() == PythonBuiltins.items(value).size()) {
            Streams.forEachPair(tuple.items().stream(), PythonBuiltins.items(value).stream(), this::assign);
        } else {
            throw refusal("has an assignment on line %d that Hone does not run"
                    .formatted(target.span().line()));
        }
    }

    private boolean holds(Expression condition) {
        return PythonArithmetic.isTrue(evaluator.evaluate(condition, this));
    }

    private Unevaluable refusal(String predicate) {
        return new Unevaluable("it calls " + function.name() + ", which " + predicate);
    }
}
