package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.source.Span;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;

/** Enters into a scope every name that its statements may bind. Where in doubt, the value is opaque. */
final class Binder {
    private static final Set<String> KNOWN_MODULES = Set.of("avelang", "math", "enum");

    private final Scope scope;
    private final BiConsumer<Statement, Scope> found;
    private final Map<String, List<Scope>> outerNames = new HashMap<>();
    private final List<Name> computed = new ArrayList<>();

    /** Each function is passed on with its own scope, and each other statement with the scope that it is in. */
    Binder(Scope scope, BiConsumer<Statement, Scope> found) {
        this.scope = scope;
        this.found = found;
    }

    void bind(List<Statement> statements, Scope.Region region) {
        statements.forEach(statement -> bind(statement, region));
    }

    private void bind(Statement statement, Scope.Region region) {
        int end = statement.span().end();
        if (!(statement instanceof Statement.Function)) {
            found.accept(statement, scope);
        }
        switch (statement) {
            case Statement.Assign assign ->
                assign.targets().forEach(target -> assign(target, assign.value(), end, region));
            case Statement.If branch -> {
                branch(branch.whenTrue(), region, Optional.of(new Scope.Guard(branch.condition(), true, region)));
                branch(branch.whenFalse(), region, Optional.of(new Scope.Guard(branch.condition(), false, region)));
            }
            case Statement.For loop -> {
                obscure(loop.target().targets(), end, "it is a loop's variable");
                bind(loop.body(), Scope.Region.NONE);
            }
            case Statement.While loop -> bind(loop.body(), Scope.Region.NONE);
            case Statement.Other other -> {
                obscure(other.names(), end, "it is bound by a statement that Hone does not run");
                branch(other.body(), region, Optional.empty());
            }
            case Statement.Function function -> function(function, region);
            case Statement.ClassDefinition type -> {
                Scope members = new Scope(Scope.Kind.CLASS, type.name().text(), Optional.of(scope));
                new Binder(members, found).bind(type.body(), Scope.Region.ALL);
                define(type.name(), end, new Meaning.Type(type, members), region);
            }
            case Statement.Import imports -> imports.aliases().forEach(alias -> imported(alias, end));
            case Statement.Outer outer -> {
                List<Scope> owners = scope.enclosing()
                        .filter(owner -> (owner.kind() == Scope.Kind.MODULE) == outer.isGlobal())
                        .toList();
                if (!owners.isEmpty()) {
                    outer.names().forEach(name -> outerNames.put(name.text(), owners));
                }
            }
            case Statement.Evaluate _, Statement.Return _, Statement.Assert _ -> {}
            case Statement.Break _, Statement.Continue _ -> {}
        }
    }

    private void branch(List<Statement> block, Scope.Region outer, Optional<Scope.Guard> guard) {
        if (!block.isEmpty()) {
            // A last statement that holds a block reaches beyond its span. Reading there is merely uncertain.
            Scope.Region region = new Scope.Region(block.getFirst().span().start(), end(block.getLast()), guard);
            bind(block, outer == Scope.Region.NONE ? outer : region);
        }
    }

    private static int end(Statement statement) {
        return statement instanceof Statement.Function function
                        && !function.body().isEmpty()
                ? end(function.body().getLast())
                : statement.span().end();
    }

    private void assign(Expression target, Expression value, int end, Scope.Region region) {
        if (target instanceof Name name) {
            // As in the fallback `except ImportError: avelang = None`.
            boolean isFallback = region != Scope.Region.ALL
                    && value instanceof Expression.None
                    && scope.last(name.text())
                            .filter(earlier -> earlier.meaning() instanceof Meaning.Imported)
                            .isPresent();
            if (!isFallback) {
                define(name, end, new Meaning.Computed(value, scope), region);
                computed.add(name);
            }
        } else if (target instanceof Expression.Tuple(Span _, List<Expression> items)) {
            for (int index = 0; index < items.size(); index++) {
                Expression position = new Expression.Int(value.span(), BigInteger.valueOf(index));
                Expression item =
                        value instanceof Expression.Tuple tuple && tuple.items().size() == items.size()
                                ? tuple.items().get(index)
                                : new Expression.Subscript(value.span(), value, List.of(position));
                assign(items.get(index), item, end, region);
            }
        } else {
            obscure(target.targets(), end, "it is bound by unpacking");
        }
    }

    private void function(Statement.Function function, Scope.Region region) {
        Scope inner = new Scope(Scope.Kind.FUNCTION, function.name().text(), Optional.of(scope));
        for (Statement.Parameter parameter : function.parameters()) {
            Meaning meaning = parameter
                    .defaultValue()
                    .<Meaning>map(value -> new Meaning.Computed(value, scope))
                    .orElseGet(() -> new Meaning.Opaque("it is a parameter of " + function.name()));
            inner.define(parameter.name(), function.span().end(), meaning, Scope.Region.ALL);
        }
        define(function.name(), function.span().end(), new Meaning.Function(function, inner), region);
        found.accept(function, inner);
        new Binder(inner, found).bind(function.body(), Scope.Region.ALL);
    }

    private void imported(Statement.Alias alias, int end) {
        boolean isKnown = KNOWN_MODULES.contains(alias.path().split("\\.", -1)[0]);
        if (alias.name().text().equals("*")) {
            obscure(computed, end, "a later `import *` may replace it");
            computed.clear();
            if (alias.path().equals("avelang.*")) {
                imported(new Statement.Alias(new Name(alias.name().span(), "jit"), "avelang.jit"), end);
            }
        }
        Meaning meaning = isKnown ? new Meaning.Imported(alias.path()) : new Meaning.Opaque("it is imported");
        if (isKnown && outerNames.containsKey(alias.name().text())) {
            scope.module().define(alias.name(), Integer.MAX_VALUE, meaning, Scope.Region.ALL);
        } else {
            define(alias.name(), end, meaning, Scope.Region.ALL);
        }
    }

    private void obscure(List<Name> names, int end, String reason) {
        names.forEach(name -> define(name, end, new Meaning.Opaque(reason), Scope.Region.ALL));
    }

    private void define(Name name, int end, Meaning meaning, Scope.Region region) {
        List<Scope> owners = outerNames.get(name.text());
        if (owners == null) {
            scope.define(name, end, meaning, region);
        } else {
            owners.forEach(owner -> owner.makeVolatile(name, "a function assigns it through `global` or `nonlocal`"));
        }
    }
}
