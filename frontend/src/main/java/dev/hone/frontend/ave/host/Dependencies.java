package dev.hone.frontend.ave.host;

import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.model.Scalar;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Finds which constants a constant is computed from. */
public final class Dependencies {
    private record Use(Name name, Optional<HostBinding> definition, boolean isCalled) {}

    private final Evaluator evaluator;
    private final Map<HostBinding, List<HostBinding>> sources = new HashMap<>();

    public Dependencies(Evaluator evaluator) {
        this.evaluator = evaluator;
    }

    /** Some constants and all that they derive from, in source order. */
    public List<HostBinding> closure(Set<HostBinding> constants) {
        return Streams.stream(Traverser.forGraph(this::of).breadthFirst(constants))
                .sorted(Comparator.comparingInt(
                        constant -> constant.name().span().start()))
                .toList();
    }

    /** To the code at a position. Empty if it cannot be evaluated. */
    public Optional<Scalar> value(HostBinding constant, int position) {
        return evaluator.tryRead(constant, position).flatMap(HostValue::scalar);
    }

    /** The nearest ones that can be overridden, looking through tuples, functions, and values that are assigned again. */
    public List<HostBinding> of(HostBinding constant) {
        return sources.computeIfAbsent(constant, this::find);
    }

    private List<HostBinding> find(HostBinding constant) {
        List<HostBinding> found = new ArrayList<>();
        Set<HostBinding> seen = new HashSet<>(Set.of(constant));
        Set<Scope.Region> regions = new HashSet<>();
        Deque<HostBinding> pending = new ArrayDeque<>(List.of(constant));
        while (!pending.isEmpty()) {
            HostBinding next = pending.remove();
            next.previous().filter(seen::add).ifPresent(pending::add);
            for (Use use : uses(next, regions)) {
                use.definition()
                        .filter(definition -> !use.isCalled() || definition.meaning() instanceof Meaning.Function)
                        .filter(seen::add)
                        .ifPresent(definition -> {
                            boolean mayBeNumber = evaluator
                                    .tryRead(definition, use.name().span().start())
                                    .map(result -> result.scalar().isPresent())
                                    .orElse(true);
                            (definition.isOverridable() && mayBeNumber ? found : pending).add(definition);
                        });
            }
        }
        return found;
    }

    /** In its value or its body, and in the conditions of the regions around it that are not yet seen. */
    private static List<Use> uses(HostBinding definition, Set<Scope.Region> seen) {
        List<Use> uses = new ArrayList<>();
        if (definition.meaning() instanceof Meaning.Computed(Expression value, Scope scope)) {
            collect(value, scope::resolve, uses);
        } else if (definition.meaning() instanceof Meaning.Function(Statement.Function function, Scope scope)) {
            function.parameters()
                    .forEach(parameter -> parameter
                            .defaultValue()
                            .ifPresent(value -> collect(value, definition.scope()::resolve, uses)));
            Function<Name, Optional<HostBinding>> outer =
                    name -> scope.last(name.text()).isPresent() ? Optional.empty() : scope.captured(name.text());
            expressions(function.body()).forEach(expression -> collect(expression, outer, uses));
        }
        Scope.Region region = definition.region();
        while (region.guard().isPresent() && seen.add(region)) {
            Scope.Guard guard = region.guard().get();
            collect(guard.condition(), definition.scope()::resolve, uses);
            region = guard.outer();
        }
        uses.sort(Comparator.comparingInt(use -> use.name().span().start()));
        return uses;
    }

    private static List<Expression> expressions(List<Statement> body) {
        List<Expression> expressions = new ArrayList<>();
        for (Statement statement : Statement.within(body)) {
            switch (statement) {
                case Statement.Assign assign -> expressions.add(assign.value());
                case Statement.If branch -> expressions.add(branch.condition());
                case Statement.While loop -> expressions.add(loop.condition());
                case Statement.For loop -> expressions.add(loop.iterable());
                case Statement.Return exit -> exit.value().ifPresent(expressions::add);
                default -> {}
            }
        }
        return expressions;
    }

    /** The names that an expression calls, or uses as numbers or tuples. Not those of modules and objects. */
    private static void collect(Expression root, Function<Name, Optional<HostBinding>> resolution, List<Use> uses) {
        Deque<Expression> pending = new ArrayDeque<>(List.of(root));
        while (!pending.isEmpty()) {
            switch (pending.remove()) {
                case Name name -> uses.add(new Use(name, resolution.apply(name), false));
                case Expression.Tuple tuple -> pending.addAll(tuple.items());
                case Expression.Attribute attribute -> {
                    if (Set.of("value", "bit_length")
                            .contains(attribute.member().text())) {
                        pending.add(attribute.base());
                    }
                }
                case Expression.Subscript subscript -> {
                    pending.add(subscript.base());
                    pending.addAll(subscript.indices());
                }
                case Expression.Call call -> {
                    if (call.callee() instanceof Expression.Attribute method) {
                        pending.add(method);
                    } else if (call.callee() instanceof Name name) {
                        uses.add(new Use(name, resolution.apply(name), true));
                    }
                    pending.addAll(call.arguments());
                    call.keywords().forEach(keyword -> pending.add(keyword.value()));
                }
                case Expression.Unary unary -> pending.add(unary.operand());
                case Expression.Binary binary -> pending.addAll(List.of(binary.left(), binary.right()));
                case Expression.Comparison chain -> pending.addAll(chain.operands());
                case Expression.Logical logical -> pending.addAll(List.of(logical.left(), logical.right()));
                case Expression.Conditional choice ->
                    pending.addAll(List.of(choice.condition(), choice.whenTrue(), choice.whenFalse()));
                case Expression.Int _, Expression.Real _, Expression.Bool _, Expression.Text _ -> {}
                case Expression.None _, Expression.Invalid _ -> {}
            }
        }
    }
}
