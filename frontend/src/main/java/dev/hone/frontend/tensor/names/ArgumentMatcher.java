package dev.hone.frontend.tensor.names;

import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Suggestions;
import dev.hone.frontend.source.Wording;
import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.Identifier;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Pairs the arguments of one call with parameters, or throws a {@link Rejection}. */
record ArgumentMatcher(Expression.Call call, List<String> parameters) {
    static Invocation match(Expression.Call call, Builtin builtin) {
        ArgumentMatcher matcher = new ArgumentMatcher(call, builtin.parameters());
        List<String> positional = builtin.positionalParameters();
        Optional<String> hint = Optional.of("pass the axis by name, as in `axis=0`")
                .filter(_ -> positional.size() < builtin.parameters().size());
        Map<String, Expression> arguments =
                matcher.match(positional, builtin.requiredParameters(), builtin::canonicalParameter, hint);
        if ((builtin == Builtin.MAX || builtin == Builtin.MIN) && arguments.size() == 3) {
            throw matcher.refusal(call.span(), call.callee() + " takes a second operand or an axis, not both");
        }
        return new Invocation.OfBuiltin(builtin, arguments);
    }

    /** Positional arguments fill every parameter that is not named, if there are enough; otherwise they skip constexprs. */
    static Invocation match(Expression.Call call, FunctionDefinition function) {
        List<String> all = names(function.parameters());
        Set<String> named = call.arguments().stream()
                .flatMap(argument -> argument.name().stream())
                .map(Identifier::name)
                .collect(Collectors.toSet());
        ArgumentMatcher matcher = new ArgumentMatcher(call, all);
        List<String> unnamed = without(all, named);
        List<String> positional = matcher.positionalCount() < unnamed.size()
                ? without(names(function.runtimeParameters()), named)
                : matcher.positionalCount() == unnamed.size() ? unnamed : all;
        Optional<String> hint = Optional.of("pass constexpr arguments by name, or give every argument by position")
                .filter(_ -> positional.size() < unnamed.size());
        List<String> required = without(all, function.inferableConstexprs());
        return new Invocation.OfFunction(function, matcher.match(positional, required, name -> name, hint));
    }

    private static List<String> names(List<FunctionDefinition.Parameter> parameters) {
        return parameters.stream().map(parameter -> parameter.name().name()).toList();
    }

    private static List<String> without(List<String> names, Set<String> excluded) {
        return names.stream().filter(name -> !excluded.contains(name)).toList();
    }

    private long positionalCount() {
        return call.arguments().stream()
                .filter(argument -> argument.name().isEmpty())
                .count();
    }

    /** @param hint for a call with too many positional arguments */
    private Map<String, Expression> match(
            List<String> positional, List<String> required, UnaryOperator<String> canonical, Optional<String> hint) {
        Map<String, Expression> matched = new LinkedHashMap<>();
        boolean afterNamed = false;
        for (Expression.Argument argument : call.arguments()) {
            String parameter;
            Span span = argument.value().span();
            if (argument.name().isPresent()) {
                Identifier name = argument.name().get();
                span = name.span();
                afterNamed = true;
                parameter = canonical.apply(name.name());
                if (!parameters.contains(parameter)) {
                    throw refusal(span, call.callee() + " has no parameter " + name)
                            .withNote(Suggestions.didYouMean(parameter, parameters));
                }
            } else if (afterNamed) {
                throw refusal(span, "a positional argument cannot follow a named one")
                        .withNote(Optional.of("name this one too"));
            } else if (matched.size() == positional.size()) {
                String taken = Wording.count(positional.size(), "argument");
                throw refusal(
                                span,
                                call.callee() + " takes " + taken + " by position, but is given " + positionalCount())
                        .withNote(hint);
            } else {
                parameter = positional.get(matched.size());
            }
            if (matched.put(parameter, argument.value()) != null) {
                throw refusal(span, "`" + parameter + "` is given twice");
            }
        }
        List<String> missing = without(required, matched.keySet());
        if (!missing.isEmpty()) {
            throw refusal(
                    call.span(), "this call of " + call.callee() + " lacks `" + String.join("`, `", missing) + "`");
        }
        return Collections.unmodifiableMap(matched);
    }

    private Rejection refusal(Span span, String message) {
        String signature = call.callee().name() + "(" + String.join(", ", parameters) + ")";
        return new Rejection(span, message, "note: the function is `" + signature + "`");
    }
}
