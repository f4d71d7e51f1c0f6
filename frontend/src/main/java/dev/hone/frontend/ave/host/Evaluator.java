package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.model.Scalar;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Computes constants as Python would, with some of them overridden. For one thread. */
public final class Evaluator {
    private static final int MAX_DEPTH = 2000;

    /** In all calls of host functions together. */
    private static final int MAX_STEPS = 100_000;

    private final Map<String, Scalar> overrides;
    private final Set<String> withheld;
    private final Map<HostBinding, HostValue> values = new HashMap<>();
    private final Map<HostBinding, Unevaluable> failures = new HashMap<>();
    private final Map<Scope.Region, Boolean> taken = new HashMap<>();
    private int depth;
    private int calls;
    private int steps;

    public Evaluator(Map<String, Scalar> overrides) {
        this(overrides, Set.of());
    }

    /** The withheld constants will be overridden later, and are unknown until then. */
    public Evaluator(Map<String, Scalar> overrides, Set<String> withheld) {
        this.overrides = overrides;
        this.withheld = withheld;
    }

    /**
     * The value of a definition to the code at a position.
     *
     * @throws Unevaluable if there is none that is sure to be right
     */
    public HostValue read(HostBinding definition, int position) {
        Scalar override = overrides.get(definition.name().text());
        if (override != null && definition.isOverridable()) {
            return HostValue.of(override);
        }
        if (withheld.contains(definition.name().text()) && definition.isOverridable()) {
            throw new Unevaluable("its value is given elsewhere");
        }
        if (definition.meaning() instanceof Meaning.Function) {
            // Most often a function is under a test of the imports, which cannot be evaluated and is sure to pass.
            return attempt(() -> valueOf(effective(definition, position))).orElseGet(() -> valueOf(definition));
        }
        return valueOf(effective(definition, position));
    }

    /** This definition or an earlier one, by the branches that are taken. */
    private HostBinding effective(HostBinding last, int position) {
        HostBinding definition = last;
        try {
            while (!runs(definition.region(), definition.scope(), position)) {
                definition = definition
                        .previous()
                        .orElseThrow(() -> new Unevaluable("it is assigned only in a branch that is not taken"));
            }
        } catch (Unevaluable e) {
            throw e.blaming(definition);
        }
        return definition;
    }

    /** Whether a block has run when the code at a position runs. */
    private boolean runs(Scope.Region region, Scope scope, int position) {
        if (region.holds(position)) {
            return true;
        }
        Scope.Guard guard =
                region.guard().orElseThrow(() -> new Unevaluable("it is assigned in a block that may or may not run"));
        if (!deeper(() -> runs(guard.outer(), scope, position))) {
            return false;
        }
        Boolean isTaken = taken.get(region);
        if (isTaken == null) {
            isTaken = guard.truth() == holds(guard.condition(), scope);
            taken.put(region, isTaken);
        }
        return isTaken;
    }

    private boolean holds(Expression condition, Scope scope) {
        try {
            return PythonArithmetic.isTrue(evaluate(condition, scope));
        } catch (Unevaluable e) {
            throw new Unevaluable(
                    "it depends on the condition on line " + condition.span().line());
        }
    }

    private HostValue valueOf(HostBinding definition) {
        Unevaluable failure = failures.get(definition);
        if (failure != null) {
            throw failure;
        }
        HostValue value = values.get(definition);
        if (value == null) {
            try {
                value = compute(definition);
            } catch (Unevaluable e) {
                failures.put(definition, e.blaming(definition));
                throw e.blaming(definition);
            }
            values.put(definition, value);
        }
        return value;
    }

    public Optional<HostValue> tryRead(HostBinding definition, int position) {
        return attempt(() -> read(definition, position));
    }

    Optional<HostValue> tryEvaluate(Expression expression, Environment names) {
        return attempt(() -> evaluate(expression, names));
    }

    private static Optional<HostValue> attempt(Supplier<HostValue> computation) {
        try {
            return Optional.of(computation.get());
        } catch (Unevaluable e) {
            return Optional.empty();
        }
    }

    private HostValue compute(HostBinding definition) {
        return switch (definition.meaning()) {
            case Meaning.Computed(Expression value, Scope scope) -> evaluate(value, scope);
            case Meaning.Opaque(String reason) -> throw new Unevaluable(reason);
            case Meaning.Imported(String path) -> symbol(path);
            case Meaning.Function(Statement.Function function, Scope _) -> new HostValue.Function(function);
            case Meaning.Type(Statement.ClassDefinition type, Scope members) -> {
                if (type.bases().stream()
                        .flatMap(base -> tryEvaluate(base, definition.scope()).stream())
                        .noneMatch(base -> base instanceof HostValue.Symbol(String path) && path.startsWith("enum."))) {
                    throw new Unevaluable("it is a class");
                }
                yield new HostValue.Enumeration(members);
            }
        };
    }

    HostValue evaluate(Expression expression, Environment names) {
        // Constraints come through here millions of times, so this makes no lambda for `deeper`.
        try {
            descend();
            return names.checked(expression, step(expression, names));
        } catch (Unevaluable e) {
            throw names.failure(expression, e);
        } finally {
            depth--;
        }
    }

    /** Takes one step, within the limits. */
    <T> T deeper(Supplier<T> step) {
        try {
            descend();
            return step.get();
        } finally {
            depth--;
        }
    }

    private void descend() {
        depth++;
        if (calls > 0 && ++steps > MAX_STEPS) {
            throw new Unevaluable("the calls of the file's functions take more than " + MAX_STEPS + " steps");
        }
        if (depth > MAX_DEPTH) {
            throw new Unevaluable("its computation is more than " + MAX_DEPTH + " steps deep");
        }
    }

    private HostValue step(Expression expression, Environment names) {
        return switch (expression) {
            case Name name -> name(name, names);
            case Expression.Int literal -> new HostValue.Int(literal.value());
            case Expression.Real literal -> new HostValue.Real(literal.value());
            case Expression.Bool literal -> new HostValue.Bool(literal.value());
            case Expression.Text literal -> new HostValue.Text(literal.value());
            case Expression.None _ -> throw new Unevaluable("it is `None`");
            case Expression.Tuple tuple -> new HostValue.Tuple(evaluateAll(tuple.items(), names));
            case Expression.Attribute attribute -> member(evaluate(attribute.base(), names), attribute.member());
            case Expression.Subscript subscript -> item(subscript, names);
            case Expression.Call call -> call(call, names);
            case Expression.Unary unary -> PythonArithmetic.unary(unary.operator(), evaluate(unary.operand(), names));
            case Expression.Binary binary ->
                PythonArithmetic.binary(
                        binary.operator(), evaluate(binary.left(), names), evaluate(binary.right(), names));
            case Expression.Comparison chain -> new HostValue.Bool(compare(chain, names));
            case Expression.Logical logical -> {
                HostValue left = evaluate(logical.left(), names);
                yield PythonArithmetic.isTrue(left) == logical.isAnd() ? evaluate(logical.right(), names) : left;
            }
            case Expression.Conditional choice ->
                evaluate(
                        PythonArithmetic.isTrue(evaluate(choice.condition(), names))
                                ? choice.whenTrue()
                                : choice.whenFalse(),
                        names);
            case Expression.Invalid _ -> throw new Unevaluable("it uses Python features beyond numbers and tuples");
        };
    }

    /** The operands after a comparison that fails are not evaluated. */
    private boolean compare(Expression.Comparison chain, Environment names) {
        HostValue left = evaluate(chain.operands().getFirst(), names);
        for (int index = 0; index < chain.operators().size(); index++) {
            HostValue right = evaluate(chain.operands().get(index + 1), names);
            if (!PythonArithmetic.compare(chain.operators().get(index), left, right)) {
                return false;
            }
            left = right;
        }
        return true;
    }

    List<HostValue> evaluateAll(List<Expression> expressions, Environment names) {
        List<HostValue> results = new ArrayList<>();
        for (Expression expression : expressions) {
            results.add(evaluate(expression, names));
        }
        return results;
    }

    private HostValue name(Name name, Environment names) {
        Optional<HostValue> local = names.local(name);
        if (local.isPresent()) {
            return local.get();
        }
        Optional<HostBinding> definition = names.resolve(name);
        if (definition.isPresent()) {
            return read(definition.get(), name.span().start());
        }
        if (PythonBuiltins.BUILTINS.contains(name.text())) {
            return new HostValue.Symbol(name.text());
        }
        throw new Unevaluable("it uses " + name + ", which the file does not define before");
    }

    private static HostValue symbol(String path) {
        Double constant = PythonBuiltins.CONSTANTS.get(path);
        return constant == null ? new HostValue.Symbol(path) : new HostValue.Real(constant);
    }

    private HostValue member(HostValue base, Name member) {
        if (base instanceof HostValue.Symbol(String path)) {
            return symbol(path + "." + member.text());
        }
        if (base instanceof HostValue.Enumeration(Scope members)) {
            HostBinding definition =
                    members.last(member.text()).orElseThrow(() -> new Unevaluable("the enum has no " + member));
            return read(definition, member.span().start());
        }
        if (member.text().equals("value") && base.scalar().isPresent()) {
            return base;
        }
        throw new Unevaluable("it reads the attribute " + member);
    }

    private HostValue item(Expression.Subscript subscript, Environment names) {
        List<HostValue> items = PythonBuiltins.items(evaluate(subscript.base(), names));
        if (subscript.indices().size() == 1) {
            BigInteger index =
                    PythonArithmetic.integer(evaluate(subscript.indices().getFirst(), names));
            if (index.bitLength() < Integer.SIZE
                    && index.intValue() >= -items.size()
                    && index.intValue() < items.size()) {
                return items.get(Math.floorMod(index.intValue(), items.size()));
            }
        }
        throw new Unevaluable("the tuple has no such item");
    }

    private HostValue call(Expression.Call call, Environment names) {
        if (call.callee() instanceof Expression.Attribute method
                && method.member().text().equals("bit_length")) {
            BigInteger receiver = PythonArithmetic.integer(evaluate(method.base(), names));
            return new HostValue.Int(BigInteger.valueOf(receiver.abs().bitLength()));
        }
        if (call.callee() instanceof Name name
                && names.local(name).isEmpty()
                && names.resolve(name)
                                .filter(definition -> definition.meaning() instanceof Meaning.Function)
                                .map(definition -> effective(
                                                definition, name.span().start())
                                        .meaning())
                                .orElse(null)
                        instanceof Meaning.Function callee) {
            calls++;
            try {
                return new HostCall(this, callee, names.site(call)).run(call, names);
            } finally {
                calls--;
            }
        }
        if (call.keywords().isEmpty()
                && tryEvaluate(call.callee(), names).orElse(null) instanceof HostValue.Symbol(String path)) {
            return PythonBuiltins.call(path, evaluateAll(call.arguments(), names));
        }
        throw new Unevaluable("it calls a function that Hone does not run");
    }
}
