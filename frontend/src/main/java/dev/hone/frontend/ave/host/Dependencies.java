package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Expression.Name;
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

/** Finds which constants a constant is computed from. */
public final class Dependencies {
    private final Evaluator evaluator;
    private final Map<Definition, List<Definition>> sources = new HashMap<>();

    public Dependencies(Evaluator evaluator) {
        this.evaluator = evaluator;
    }

    /** Some constants and all that they derive from, in source order. */
    public List<Definition> closure(Set<Definition> constants) {
        Set<Definition> found = new HashSet<>();
        Deque<Definition> pending = new ArrayDeque<>(constants);
        while (!pending.isEmpty()) {
            Definition next = pending.remove();
            if (found.add(next)) {
                pending.addAll(of(next));
            }
        }
        return found.stream()
                .sorted(Comparator.comparingInt(
                        constant -> constant.name().span().start()))
                .toList();
    }

    /** To the code at a position. Empty if it cannot be evaluated. */
    public Optional<Scalar> value(Definition constant, int position) {
        return evaluator.tryRead(constant, position).flatMap(HostValue::scalar);
    }

    /** The nearest ones that can be overridden, looking through tuples and through values that are assigned again. */
    public List<Definition> of(Definition constant) {
        return sources.computeIfAbsent(constant, this::find);
    }

    private List<Definition> find(Definition constant) {
        List<Definition> found = new ArrayList<>();
        Set<Definition> seen = new HashSet<>(Set.of(constant));
        Deque<Definition> pending = new ArrayDeque<>(List.of(constant));
        while (!pending.isEmpty()) {
            if (pending.remove().meaning() instanceof Meaning.Computed(Expression value, Scope scope)) {
                for (Name name : operands(value)) {
                    scope.resolve(name).filter(seen::add).ifPresent(definition -> {
                        boolean mayBeNumber = evaluator
                                .tryRead(definition, name.span().start())
                                .map(result -> result.scalar().isPresent())
                                .orElse(true);
                        (definition.isOverridable() && mayBeNumber ? found : pending).add(definition);
                    });
                }
            }
        }
        return found;
    }

    /** The names that an expression uses as numbers or tuples, and not as functions, modules or objects. */
    private static List<Name> operands(Expression root) {
        List<Name> names = new ArrayList<>();
        Deque<Expression> pending = new ArrayDeque<>(List.of(root));
        while (!pending.isEmpty()) {
            switch (pending.remove()) {
                case Name name -> names.add(name);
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
                    }
                    pending.addAll(call.arguments());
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
        names.sort(Comparator.comparingInt(name -> name.span().start()));
        return names;
    }
}
