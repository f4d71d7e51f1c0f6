package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Parses the top level of a file and the signatures of its functions. */
public final class ProgramParser {
    private final Tokens tokens;
    private final ExpressionParser expressions;

    public ProgramParser(Source source) {
        tokens = new Tokens(source);
        expressions = new ExpressionParser(tokens, new LinkedHashMap<>());
    }

    /** {@code program = {definition | LINE_BREAK | ";"}}. An error spoils only the function that holds it. */
    public List<FunctionDefinition> program(Consumer<Diagnostic> strayErrors) {
        List<FunctionDefinition> definitions = new ArrayList<>();
        while (!tokens.atEnd()) {
            if (tokens.peek().endsStatement()) {
                tokens.next();
            } else if (tokens.atFunction()) {
                definitions.add(definition());
            } else {
                stray().diagnostic().ifPresent(strayErrors);
                tokens.skipToFunction();
            }
        }
        return List.copyOf(definitions);
    }

    private Rejection stray() {
        if (tokens.accept("func")) {
            return tokens.unexpected("a function's name");
        }
        return tokens.at("}")
                ? tokens.error("this `}` closes nothing", "remove it")
                : tokens.unexpected("`func`", "note: a file holds only functions, and statements go inside them");
    }

    /** {@code definition = "func" NAME "(" list(parameter) ")" ["->" results] body} */
    private FunctionDefinition definition() {
        int start = tokens.position();
        expressions.divisors().clear();
        List<Diagnostic> errors = new ArrayList<>();
        if (!tokens.at("func")) {
            tokens.unexpected("`func`").diagnostic().ifPresent(errors::add);
        }
        tokens.next();
        Identifier name = tokens.identifier("a function's name");
        List<FunctionDefinition.Parameter> parameters = new ArrayList<>();
        List<TypeExpression> results = List.of();
        boolean signatureIsWhole = false;
        Optional<Body> body = Optional.empty();
        try {
            tokens.expect("(");
            // Added one at a time, so that those before an error stay known.
            tokens.list(")", () -> parameters.add(parameter(errors)));
            if (tokens.accept("->")) {
                results = results(errors);
            } else if (!tokens.at("{")) {
                throw tokens.unexpected("`->` or `{`", "a function is `func name(x: f32[4]) -> f32[4] { ... }`");
            }
            if (tokens.at(",")) {
                throw tokens.unexpected("`{`", "several results go in parentheses: `-> (f32, f32)`");
            }
            signatureIsWhole = errors.isEmpty();
            body = Optional.of(new StatementParser(tokens, expressions, errors).body());
        } catch (Rejection e) {
            e.diagnostic().ifPresent(errors::add);
            tokens.skipToFunction();
        }
        if (!errors.isEmpty()) {
            blameComments(errors, start);
        }
        return new FunctionDefinition(
                name,
                List.copyOf(parameters),
                results,
                signatureIsWhole,
                errors.isEmpty() ? body : Optional.empty(),
                Map.copyOf(expressions.divisors()),
                List.copyOf(errors));
    }

    /** A comment that cuts off code, as in {@code [D // H, H]}, replaces the syntax errors that follow from it. */
    private void blameComments(List<Diagnostic> errors, int start) {
        Set<String> names = tokens.namesSince(start).collect(Collectors.toSet());
        List<DivisorComment> causes = expressions.divisors().values().stream()
                .filter(comment -> comment.cutsCode()
                        && comment.variables().stream().limit(1).allMatch(names::contains))
                .toList();
        if (!causes.isEmpty()) {
            // An error at the end of the comment's line lies just before the comment.
            Span first = causes.getFirst().span();
            int lineStart = first.source().text().lastIndexOf('\n', first.start()) + 1;
            errors.removeIf(error -> error.span().start() >= lineStart);
            causes.forEach(comment -> errors.add(comment.error()));
            tokens.skipToFunction();
        }
    }

    /** {@code parameter = NAME ":" ("constexpr" | type)} */
    private FunctionDefinition.Parameter parameter(List<Diagnostic> errors) {
        Identifier name = tokens.identifier("a parameter's name");
        tokens.expect(":", "a parameter is `x: f32[4]` or `N: constexpr`");
        return new FunctionDefinition.Parameter(
                name, tokens.accept("constexpr") ? Optional.empty() : Optional.of(expressions.type(errors)));
    }

    /** {@code results = type | "(" list(type) ")"} */
    private List<TypeExpression> results(List<Diagnostic> errors) {
        if (tokens.at("void")) {
            throw tokens.unexpected("a type", "a function with no result has no `->`");
        }
        return tokens.accept("(")
                ? tokens.list(")", () -> expressions.type(errors))
                : List.of(expressions.type(errors));
    }
}
