package dev.hone.frontend.ave.python;

import dev.hone.frontend.source.Diagnostic;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Parses the first lines of functions and classes. */
final class HeaderParser {
    private HeaderParser() {}

    /** function := 'def' NAME typeParameters? '(' parameters ')' ('->' expression)?, given from the name on */
    static Statement function(
            Tokens header, List<Expression> decorators, Optional<Diagnostic> lineError, List<Statement> body) {
        List<Diagnostic> flaws = new ArrayList<>(lineError.stream().toList());
        List<Statement.Parameter> parameters = new ArrayList<>();
        Optional<Expression> result = Optional.empty();
        int open = header.find("(");
        if (open != 1) {
            flaws.add(Diagnostic.error(header.get(0).span(), "expected `(` after the function's name"));
        }
        if (open >= 0) {
            int close = header.closer(open);
            List<Tokens> parts = header.between(open + 1, close).split(",");
            for (Tokens part : parts.subList(0, parts.size() - (parts.getLast().isEmpty() ? 1 : 0))) {
                parameter(part, flaws).ifPresent(parameters::add);
            }
            if (header.has(close + 1, "->")) {
                result = Optional.of(ExpressionParser.parse(header.from(close + 2)));
            } else if (close + 1 < header.size()) {
                flaws.add(Diagnostic.error(header.from(close + 1).span(), "expected `->` or `:`"));
            }
        }
        return new Statement.Function(
                header.span(),
                header.get(0).name(),
                decorators,
                parameters,
                result,
                flaws.stream().findFirst(),
                body);
    }

    /** class := 'class' NAME ('(' bases ')')?, given from the name on */
    static Statement type(Tokens header, List<Statement> body) {
        List<Expression> bases = header.has(1, "(")
                ? header.between(2, header.closer(1)).split(",").stream()
                        .map(ExpressionParser::parse)
                        .toList()
                : List.of();
        return new Statement.ClassDefinition(header.span(), header.get(0).name(), bases, body);
    }

    /** parameter := '/' | '*' | ('*' | '**')? NAME (':' expression)? ('=' expression)? */
    private static Optional<Statement.Parameter> parameter(Tokens tokens, List<Diagnostic> flaws) {
        if (tokens.has(0, "*") || tokens.has(0, "**") || tokens.has(0, "/")) {
            flaws.add(Diagnostic.error(
                    tokens.span(), "a jit function takes no starred, keyword-only or positional-only parameters"));
            return Optional.empty();
        }
        int equals = tokens.find("=");
        Tokens declaration = equals < 0 ? tokens : tokens.between(0, equals);
        if (declaration.isEmpty()
                || !declaration.get(0).isIdentifier()
                || (declaration.size() > 1 && !declaration.has(1, ":"))) {
            flaws.add(Diagnostic.error(tokens.span(), "expected a parameter, such as `n: al.i32`"));
            return Optional.empty();
        }
        return Optional.of(new Statement.Parameter(
                declaration.get(0).name(),
                declaration.size() > 1 ? Optional.of(ExpressionParser.parse(declaration.from(2))) : Optional.empty(),
                equals < 0 ? Optional.empty() : Optional.of(ExpressionParser.parse(tokens.from(equals + 1)))));
    }
}
