package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Parses the top level of a file and the signatures of its functions. */
final class ProgramParser {
    private final Tokens tokens;
    private final ExpressionParser expressions;

    ProgramParser(Tokens tokens) {
        this.tokens = tokens;
        this.expressions = new ExpressionParser(tokens);
    }

    /** {@code program = {definition | LINE_BREAK | ";"}} */
    Program program() {
        List<Definition> definitions = new ArrayList<>();
        List<Diagnostic> strayErrors = new ArrayList<>();
        while (!tokens.atEnd()) {
            if (tokens.peek().endsStatement()) {
                tokens.next();
            } else if (tokens.atFunction()) {
                definitions.add(definition());
            } else {
                strayErrors.add(stray().diagnostic());
                tokens.skipToFunction();
            }
        }
        return new Program(List.copyOf(definitions), List.copyOf(strayErrors));
    }

    private SyntaxError stray() {
        if (tokens.accept("func")) {
            return tokens.unexpected("a function's name");
        }
        return tokens.at("}")
                ? new SyntaxError(tokens.peek().span(), "this `}` closes nothing", "remove it")
                : tokens.unexpected("`func`", "note: a file holds only functions, and statements go inside them");
    }

    /** {@code definition = "func" NAME "(" list(parameter) ")" ["->" results] body} */
    private Definition definition() {
        List<Diagnostic> errors = new ArrayList<>();
        if (!tokens.at("func")) {
            errors.add(tokens.unexpected("`func`").diagnostic());
        }
        tokens.next();
        Identifier name = tokens.identifier("a function's name");
        List<Definition.Parameter> parameters = new ArrayList<>();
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
            body = Optional.of(new StatementParser(tokens, errors).body());
        } catch (SyntaxError e) {
            errors.add(e.diagnostic());
            tokens.skipToFunction();
        }
        return new Definition(
                name,
                List.copyOf(parameters),
                results,
                signatureIsWhole,
                errors.isEmpty() ? body : Optional.empty(),
                List.copyOf(errors));
    }

    /** {@code parameter = NAME ":" ("constexpr" | type)} */
    private Definition.Parameter parameter(List<Diagnostic> errors) {
        Identifier name = tokens.identifier("a parameter's name");
        tokens.expect(":", "a parameter is `x: f32[4]` or `N: constexpr`");
        return new Definition.Parameter(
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
