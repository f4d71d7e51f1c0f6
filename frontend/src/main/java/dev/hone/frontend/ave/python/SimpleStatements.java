package dev.hone.frontend.ave.python;

import static java.util.stream.Collectors.joining;

import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Parses the statements that have no body. */
final class SimpleStatements {
    private static final Set<String> AUGMENTED =
            Set.of("+=", "-=", "*=", "/=", "//=", "%=", "@=", "&=", "|=", "^=", "<<=", ">>=", "**=");

    private SimpleStatements() {}

    /** line := statement (';' statement)* ';'? */
    static List<Statement> parse(Tokens line) {
        return line.split(";").stream()
                .filter(tokens -> !tokens.isEmpty() && !(tokens.size() == 1 && tokens.has(0, "pass")))
                .map(SimpleStatements::statement)
                .toList();
    }

    private static Statement statement(Tokens tokens) {
        Span span = tokens.span();
        Tokens rest = tokens.from(1);
        String word = tokens.get(0).kind() == Token.Kind.NAME ? tokens.get(0).text() : "";
        return switch (word) {
            case "return" ->
                new Statement.Return(
                        span, rest.isEmpty() ? Optional.empty() : Optional.of(ExpressionParser.parse(rest)));
            case "break" -> rest.isEmpty() ? new Statement.Break(span) : assignment(tokens);
            case "continue" -> rest.isEmpty() ? new Statement.Continue(span) : assignment(tokens);
            case "assert" ->
                new Statement.Assert(
                        span, ExpressionParser.parse(rest.split(",").getFirst()));
            case "global", "nonlocal" -> new Statement.Outer(span, word.equals("global"), rest.names());
            case "import", "from" -> imports(tokens);
            case "del", "raise" ->
                new Statement.Other(
                        span,
                        ExpressionParser.unsupported("`" + word + "`"),
                        word.equals("del") ? rest.targets() : List.of(),
                        List.of());
            default -> assignment(tokens);
        };
    }

    /** assignment := target OPERATOR'=' list | target ':' expression ('=' list)? | (target '=')* list */
    private static Statement assignment(Tokens tokens) {
        Span span = tokens.span();
        int augmented = tokens.find(AUGMENTED);
        if (augmented >= 0) {
            Expression target = ExpressionParser.parse(tokens.between(0, augmented));
            String operator = tokens.get(augmented).text().replace("=", "");
            Expression operand = ExpressionParser.parse(tokens.from(augmented + 1));
            return new Statement.Assign(
                    span, List.of(target), Optional.empty(), new Expression.Binary(span, operator, target, operand));
        }
        List<Tokens> parts = tokens.split("=");
        Tokens first = parts.getFirst();
        int colon = first.find(":");
        if (parts.size() == 1) {
            return colon < 0
                    ? new Statement.Evaluate(span, ExpressionParser.parse(tokens))
                    : new Statement.Other(span, "an annotated variable needs a value", List.of(), List.of());
        }
        List<Tokens> targets = new ArrayList<>(parts.subList(0, parts.size() - 1));
        targets.set(0, colon < 0 ? first : first.between(0, colon));
        return new Statement.Assign(
                span,
                targets.stream().map(ExpressionParser::parse).toList(),
                colon < 0 ? Optional.empty() : Optional.of(ExpressionParser.parse(first.from(colon + 1))),
                ExpressionParser.parse(parts.getLast()));
    }

    /** import := ('from' path)? 'import' '('? path ('as' NAME)? (',' path ('as' NAME)?)* ')'? */
    private static Statement imports(Tokens tokens) {
        int keyword = tokens.find("import");
        if (keyword < 0) {
            return new Statement.Other(tokens.span(), "expected `import`", List.of(), List.of());
        }
        String module = keyword == 0 ? "" : path(tokens.between(1, keyword)) + ".";
        Tokens items = tokens.has(keyword + 1, "(")
                ? tokens.between(keyword + 2, tokens.size() - 1)
                : tokens.from(keyword + 1);
        List<Statement.Alias> aliases = new ArrayList<>();
        for (Tokens item : items.split(",")) {
            int as = item.find("as");
            if (as >= 0) {
                aliases.add(new Statement.Alias(item.get(item.size() - 1).name(), module + path(item.between(0, as))));
            } else if (!item.isEmpty()) {
                aliases.add(new Statement.Alias(
                        item.get(0).name(), module + item.get(0).text()));
            }
        }
        return new Statement.Import(tokens.span(), aliases);
    }

    private static String path(Tokens tokens) {
        return tokens.list().stream().map(Token::text).collect(joining());
    }
}
