package dev.hone.frontend.tensor.names;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.Identifier;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Pairs the arguments of one call with parameters. */
final class ArgumentMatcher {
    private final Expression.Call call;
    private final List<String> parameters;
    private final Consumer<Diagnostic> errors;
    private final int positionalCount;

    ArgumentMatcher(Expression.Call call, List<String> parameters, Consumer<Diagnostic> errors) {
        this.call = call;
        this.parameters = parameters;
        this.errors = errors;
        this.positionalCount = (int) call.arguments().stream()
                .filter(argument -> argument.name().isEmpty())
                .count();
    }

    static Optional<Invocation> match(Expression.Call call, Builtin builtin, Consumer<Diagnostic> errors) {
        ArgumentMatcher matcher = new ArgumentMatcher(call, builtin.parameters(), errors);
        List<String> positional = builtin.positionalParameters();
        List<String> hints = positional.size() < builtin.parameters().size()
                ? List.of("pass the axis by name, as in `axis=0`")
                : List.of();
        Optional<Map<String, Expression>> arguments =
                matcher.match(positional, builtin.requiredParameters(), builtin::canonicalParameter, hints);
        if ((builtin == Builtin.MAX || builtin == Builtin.MIN)
                && arguments.filter(given -> given.size() == 3).isPresent()) {
            return matcher.refuse(
                    call.span(), call.callee() + " takes a second operand or an axis, not both", List.of());
        }
        return arguments.map(given -> new Invocation.OfBuiltin(builtin, given));
    }

    /** Positional arguments fill every parameter that is not named, if there are enough; otherwise they skip constexprs. */
    static Optional<Invocation> match(Expression.Call call, FunctionDefinition function, Consumer<Diagnostic> errors) {
        List<String> all = names(function, _ -> true);
        List<String> runtime = names(function, parameter -> !parameter.isConstexpr());
        Set<String> inferable = function.inferableConstexprs();
        Set<String> named = call.arguments().stream()
                .flatMap(argument -> argument.name().stream())
                .map(Identifier::name)
                .collect(Collectors.toSet());
        ArgumentMatcher matcher = new ArgumentMatcher(call, all, errors);
        List<String> unnamed =
                all.stream().filter(name -> !named.contains(name)).toList();
        List<String> positional = matcher.positionalCount == unnamed.size()
                ? unnamed
                : runtime.stream().filter(name -> !named.contains(name)).toList();
        if (matcher.positionalCount > unnamed.size()) {
            positional = all;
        }
        List<String> hints = positional.size() < unnamed.size()
                ? List.of("pass constexpr arguments by name, or give every argument by position")
                : List.of();
        List<String> required =
                all.stream().filter(name -> !inferable.contains(name)).toList();
        return matcher.match(positional, required, name -> name, hints)
                .map(given -> new Invocation.OfFunction(function, given));
    }

    private static List<String> names(FunctionDefinition function, Predicate<FunctionDefinition.Parameter> filter) {
        return function.parameters().stream()
                .filter(filter)
                .map(parameter -> parameter.name().name())
                .toList();
    }

    private Optional<Map<String, Expression>> match(
            List<String> positional, List<String> required, UnaryOperator<String> canonical, List<String> hints) {
        Map<String, Expression> matched = new LinkedHashMap<>();
        boolean afterNamed = false;
        for (Expression.Argument argument : call.arguments()) {
            String parameter;
            Span span = argument.name()
                    .map(Identifier::span)
                    .orElse(argument.value().span());
            if (argument.name().isPresent()) {
                afterNamed = true;
                parameter = canonical.apply(argument.name().get().name());
                if (!parameters.contains(parameter)) {
                    return refuse(
                            span,
                            call.callee() + " has no parameter "
                                    + argument.name().get(),
                            Wording.didYouMean(parameter, parameters).stream().toList());
                }
            } else if (afterNamed) {
                return refuse(span, "a positional argument cannot follow a named one", List.of("name this one too"));
            } else if (matched.size() == positional.size()) {
                return refuse(
                        span,
                        "%s takes %s by position, but is given %d"
                                .formatted(
                                        call.callee(), Wording.count(positional.size(), "argument"), positionalCount),
                        hints);
            } else {
                parameter = positional.get(matched.size());
            }
            if (matched.put(parameter, argument.value()) != null) {
                return refuse(span, "`" + parameter + "` is given twice", List.of());
            }
        }
        String missing = required.stream()
                .filter(name -> !matched.containsKey(name))
                .map(name -> "`" + name + "`")
                .collect(Collectors.joining(", "));
        return missing.isEmpty()
                ? Optional.of(Collections.unmodifiableMap(matched))
                : refuse(call.span(), "this call of " + call.callee() + " lacks " + missing, List.of());
    }

    private <T> Optional<T> refuse(Span span, String message, List<String> hints) {
        String signature =
                "note: the function is `%s(%s)`".formatted(call.callee().name(), String.join(", ", parameters));
        errors.accept(Diagnostic.error(span, message, signature).withNotes(hints));
        return Optional.empty();
    }
}
