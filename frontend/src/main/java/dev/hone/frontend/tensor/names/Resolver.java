package dev.hone.frontend.tensor.names;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Wording;
import dev.hone.frontend.tensor.syntax.Body;
import dev.hone.frontend.tensor.syntax.CommonMistakes;
import dev.hone.frontend.tensor.syntax.DivisorComment;
import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.Identifier;
import dev.hone.frontend.tensor.syntax.Statement;
import dev.hone.frontend.tensor.syntax.TypeExpression;
import dev.hone.model.ElementType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Resolves the names of one function, in every arm of its conditionals. */
final class Resolver {
    /** A comment that calls any other builtin describes its value, as {@code // ceil(N / 8)} does. */
    private static final Set<Builtin> IN_DIVISORS =
            Set.of(Builtin.ABS, Builtin.MAX, Builtin.MIN, Builtin.POW, Builtin.CAST, Builtin.SUM, Builtin.WHERE);

    private enum Role {
        CONSTEXPR,
        INDEX,
        VARIABLE
    }

    private record Symbol(Identifier declaration, Role role) {}

    private final FunctionDefinition function;
    private final Map<String, FunctionDefinition> functions;
    private final Spelling spelling;
    private final Deque<Map<String, Symbol>> scopes = new ArrayDeque<>();
    private final Map<String, Identifier> outOfScope = new HashMap<>();
    private final Deque<Identifier> openLoops = new ArrayDeque<>();
    private final Set<String> unknownNames = new HashSet<>();
    private boolean inSignature = true;

    private final Map<Identifier, Identifier> declarations = new HashMap<>();
    private final Map<Identifier, Invocation> invocations = new HashMap<>();
    private final Set<Identifier> reassigned = new HashSet<>();
    private final Map<Identifier, Set<Identifier>> assignedInLoop = new HashMap<>();
    private final List<Identifier> calls = new ArrayList<>();
    private final Map<Span, ResolvedFunction.Divisor> divisors = new HashMap<>();
    private final List<Diagnostic> errors;

    Resolver(FunctionDefinition function, Map<String, FunctionDefinition> functions, Spelling spelling) {
        this.function = function;
        this.functions = functions;
        this.spelling = spelling;
        this.errors = new ArrayList<>(function.errors());
    }

    ResolvedFunction resolve() {
        if (function.signatureIsWhole()) {
            signature();
        }
        inSignature = false;
        function.body().ifPresent(body -> {
            body(body);
            if (!function.results().isEmpty() && !body.alwaysReturns()) {
                errors.add(Diagnostic.error(
                        body.end(),
                        function.name() + " can reach its end without returning a value",
                        "add a `return` here"));
            }
        });
        return new ResolvedFunction(
                function, declarations, invocations, reassigned, assignedInLoop, calls, divisors, errors);
    }

    private void signature() {
        scopes.push(new LinkedHashMap<>());
        for (FunctionDefinition.Parameter parameter : function.parameters()) {
            declare(parameter.name(), parameter.isConstexpr() ? Role.CONSTEXPR : Role.VARIABLE);
        }
        function.parameters().forEach(parameter -> parameter.type().ifPresent(this::type));
        function.results().forEach(this::type);
    }

    private void type(TypeExpression type) {
        type.dimensions().forEach(this::expression);
    }

    private void body(Body body) {
        scopes.push(new LinkedHashMap<>());
        body.statements().forEach(this::statement);
        closeScope();
    }

    private void closeScope() {
        scopes.pop().forEach((name, symbol) -> outOfScope.put(name, symbol.declaration()));
    }

    private void statement(Statement statement) {
        switch (statement) {
            case Statement.Declare(var variables, var values, var span) -> {
                variables.forEach(variable -> variable.type().ifPresent(this::type));
                values(values, variables.size(), span, "this declares " + Wording.count(variables.size(), "variable"));
                variables.forEach(variable -> declare(variable.name(), Role.VARIABLE));
            }
            case Statement.Assign(var targets, var values, var span) -> {
                values(values, targets.size(), span, "this assigns " + Wording.count(targets.size(), "variable"));
                targets.forEach(this::assign);
            }
            case Statement.If branch -> {
                expression(branch.condition());
                body(branch.whenTrue());
                body(branch.whenFalse());
            }
            case Statement.For loop -> {
                expression(loop.start());
                expression(loop.end());
                scopes.push(new LinkedHashMap<>());
                declare(loop.index(), Role.INDEX);
                openLoops.push(loop.index());
                body(loop.body());
                openLoops.pop();
                closeScope();
            }
            case Statement.Return(var values, var span) -> {
                int count = function.results().size();
                values(values, count, span, function.name() + " has " + Wording.count(count, "result"));
            }
            case Statement.Perform perform -> call(perform.call());
        }
    }

    private void values(List<Expression> values, int wanted, Span span, String demand) {
        int given = values.size();
        String supply = "is given " + Wording.count(given, "value");
        if (given == 1 && values.getFirst() instanceof Expression.Call call) {
            divisor(call);
            given = call(call).map(Invocation::resultCount).orElse(wanted);
            supply = call.callee() + " returns " + Wording.count(given, "value");
        } else {
            values.forEach(this::expression);
        }
        if (given != wanted) {
            List<String> hints = wanted == 0 ? List.of("declare its result with `-> TYPE`") : List.of();
            errors.add(new Diagnostic(span, demand + ", but " + supply, hints));
        }
    }

    private void declare(Identifier name, Role role) {
        Symbol earlier = scopes.getFirst().put(name.name(), new Symbol(name, role));
        if (earlier != null && !name.name().equals("_")) {
            errors.add(Diagnostic.error(
                    name.span(),
                    name + " is already declared",
                    inSignature ? "rename one of the two" : "to assign to it, drop the `var`"));
        }
    }

    private void assign(Statement.Target target) {
        Identifier name = target.variable();
        target.indices().forEach(this::expression);
        Optional<Symbol> found = find(name.name());
        if (found.isEmpty()) {
            reportUnknown(name, List.of("declare it with `var " + name.name() + " = ...`"));
        } else if (found.get().role() != Role.VARIABLE) {
            errors.add(Diagnostic.error(
                    name.span(),
                    "cannot assign to the " + (found.get().role() == Role.INDEX ? "loop index " : "constexpr ") + name,
                    "copy it into a variable with `var`"));
        } else {
            Identifier declaration = found.get().declaration();
            declarations.put(name, declaration);
            reassigned.add(declaration);
            for (Identifier loop : openLoops) {
                if (declaration.span().start() < loop.span().start()) {
                    assignedInLoop
                            .computeIfAbsent(loop, _ -> new LinkedHashSet<>())
                            .add(declaration);
                }
            }
        }
    }

    private void divisor(Expression dividend) {
        DivisorComment comment = function.divisors().get(dividend.span());
        if (comment != null
                && comment.variables().stream().allMatch(name -> find(name).isPresent())
                && comment.callees().stream()
                        .allMatch(name -> functions.containsKey(name)
                                || Builtin.named(name)
                                        .filter(IN_DIVISORS::contains)
                                        .isPresent())) {
            Optional<Symbol> sole =
                    comment.variables().size() == 1 && comment.callees().isEmpty()
                            ? find(comment.variables().getFirst())
                            : Optional.empty();
            divisors.put(dividend.span(), new ResolvedFunction.Divisor(comment, sole.map(Symbol::declaration)));
        }
    }

    private void expression(Expression expression) {
        divisor(expression);
        switch (expression) {
            case Expression.Literal _ -> {}
            case Expression.Name name -> use(name.identifier());
            case Expression.Brackets brackets -> brackets.elements().forEach(this::expression);
            case Expression.Negation negation -> expression(negation.operand());
            case Expression.Chain chain -> {
                expression(chain.first());
                chain.links().forEach(link -> expression(link.operand()));
            }
            case Expression.Index index -> {
                expression(index.source());
                index.indices().forEach(this::expression);
            }
            case Expression.Call call -> {
                int count = call(call).map(Invocation::resultCount).orElse(1);
                if (count != 1) {
                    errors.add(new Diagnostic(
                            call.span(),
                            "one value is needed here, but " + call.callee() + " returns "
                                    + Wording.count(count, "value"),
                            count == 0 ? List.of() : List.of("take them apart first, with `var a, b = ...`")));
                }
            }
        }
    }

    private void use(Identifier name) {
        Optional<Symbol> found = find(name.name());
        if (found.isEmpty()) {
            reportUnknown(
                    name, inSignature ? List.of("add the parameter `" + name.name() + ": constexpr`") : List.of());
        } else if (inSignature && found.get().role() != Role.CONSTEXPR) {
            errors.add(Diagnostic.error(
                    name.span(),
                    name + " is not known at compile time, so it cannot be a dimension",
                    "declare it as `" + name.name() + ": constexpr`"));
        } else {
            declarations.put(name, found.get().declaration());
        }
    }

    private Optional<Symbol> find(String name) {
        return scopes.stream()
                .map(scope -> scope.get(name))
                .filter(Objects::nonNull)
                .findFirst();
    }

    /** Once for each name, since one hint serves all of its uses. */
    private void reportUnknown(Identifier name, List<String> hints) {
        if (unknownNames.add(name.name())) {
            Stream<String> visible = scopes.stream().flatMap(scope -> scope.keySet().stream());
            errors.add(spelling.unknownVariable(name, visible, Optional.ofNullable(outOfScope.get(name.name())))
                    .withNotes(hints));
        }
    }

    private Optional<Invocation> call(Expression.Call call) {
        Identifier callee = call.callee();
        FunctionDefinition defined = functions.get(callee.name());
        Optional<Invocation> invocation = Optional.empty();
        try {
            if (defined != null) {
                calls.add(callee);
                invocation = Optional.of(defined)
                        .filter(FunctionDefinition::signatureIsWhole)
                        .map(whole -> ArgumentMatcher.match(call, whole));
            } else if (Builtin.named(callee.name()).isPresent()) {
                invocation = Builtin.named(callee.name()).map(builtin -> ArgumentMatcher.match(call, builtin));
            } else {
                errors.add(spelling.unknownFunction(callee, find(callee.name()).isPresent()));
            }
        } catch (Rejection rejection) {
            rejection.diagnostic().ifPresent(errors::add);
        }
        invocation.ifPresent(found -> invocations.put(callee, found));
        Optional<Expression> elementType = invocation
                .filter(Invocation.OfBuiltin.class::isInstance)
                .map(found -> found.arguments().get("dtype"));
        for (Expression.Argument argument : call.arguments()) {
            if (elementType
                    .filter(type -> type.span().equals(argument.value().span()))
                    .isPresent()) {
                elementType(argument.value());
            } else if (invocation.isPresent() || !namesElementType(argument.value())) {
                expression(argument.value());
            }
            // The comment may hold the arguments that the call lacks.
            ResolvedFunction.Divisor divisor = divisors.get(argument.value().span());
            if (invocation.isEmpty()
                    && divisor != null
                    && divisor.comment().span().text().contains(",")) {
                errors.add(divisor.comment().error());
            }
        }
        return invocation;
    }

    private void elementType(Expression expression) {
        if (!(expression instanceof Expression.Name name)) {
            errors.add(Diagnostic.error(expression.span(), "`dtype` must be an element type, such as `f32`"));
        } else if (!namesElementType(name)) {
            errors.add(CommonMistakes.unknownElementType(name.identifier()));
        }
    }

    private static boolean namesElementType(Expression expression) {
        return expression instanceof Expression.Name name
                && ElementType.named(name.identifier().name()).isPresent();
    }
}
