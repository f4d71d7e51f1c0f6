package dev.hone.frontend.ave.python;

import com.google.common.collect.Iterables;
import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Groups logical lines into statements by their indentation. It accepts any text. */
public final class Parser {
    /** The errors are those of tokens and indentation, which make the file invalid Python wherever they are. */
    public record Result(List<Statement> statements, List<Diagnostic> errors) {}

    private static final int MAX_NESTING = 100;
    private static final Set<String> COMPOUND =
            Set.of("if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "async");

    /** A line up to its colon, and what that governs. */
    private record Clause(Tokens header, Optional<Diagnostic> error, List<Statement> body) {}

    private final List<Lexer.Line> lines;
    private final List<Diagnostic> errors = new ArrayList<>();
    private int position;
    private int nesting;

    private Parser(List<Lexer.Line> lines) {
        this.lines = lines;
    }

    public static Result parse(Source source) {
        Parser parser = new Parser(Lexer.lines(source));
        return new Result(parser.block(-1, false), parser.errors);
    }

    /** A whole text as one expression, in which a line break is a space. It is {@code Invalid} if it is none. */
    public static Expression expression(Source source) {
        List<Token> list = Lexer.lines(source).stream()
                .flatMap(line -> line.tokens().list().stream())
                .toList();
        if (list.isEmpty()) {
            return new Expression.Invalid(new Span(source, 0, 0), "the expression is empty", List.of());
        }
        Tokens tokens = Tokens.of(list);
        return tokens.error()
                .<Expression>map(error -> new Expression.Invalid(error.span(), error.text(), List.of()))
                .orElseGet(() -> ExpressionParser.parse(tokens, true));
    }

    /** block := the lines that are indented further than their parent */
    private List<Statement> block(int parent, boolean holdsCases) {
        List<Statement> statements = new ArrayList<>();
        List<Expression> decorators = new ArrayList<>();
        int level = parent < 0 || !isIndentedBeyond(parent)
                ? 0
                : lines.get(position).indentation();
        nesting++;
        while (isIndentedBeyond(parent)) {
            Lexer.Line line = lines.get(position);
            Tokens tokens = line.tokens();
            if (nesting > MAX_NESTING) {
                statements.add(invalid(tokens, "blocks may nest at most " + MAX_NESTING + " deep", List.of()));
                while (isIndentedBeyond(parent)) {
                    position++;
                }
            } else if (line.indentation() != level) {
                String message = "this line's indentation matches no enclosing block";
                statements.add(invalid(tokens, message, block(line.indentation() - 1, false)));
            } else if (tokens.has(0, "@") && tokens.error().isEmpty()) {
                int arguments = tokens.find("(");
                decorators.add(ExpressionParser.parse(tokens.between(1, arguments < 0 ? tokens.size() : arguments)));
                position++;
            } else {
                statement(line, List.copyOf(decorators), holdsCases, statements);
                decorators.clear();
            }
        }
        nesting--;
        return statements;
    }

    private void statement(Lexer.Line line, List<Expression> decorators, boolean isCase, List<Statement> statements) {
        Tokens tokens = line.tokens();
        if (!decorators.isEmpty() && !tokens.get(0).isAny(Set.of("def", "class", "async"))) {
            statements.add(invalid(tokens, "expected `def` or `class` after a decorator", List.of()));
        }
        if (tokens.error().isEmpty()
                && !isCase
                && !tokens.get(0).isAny(COMPOUND)
                && !tokens.has(tokens.size() - 1, ":")) {
            position++;
            statements.addAll(walruses(tokens));
            statements.addAll(SimpleStatements.parse(tokens));
            return;
        }
        Clause clause = clause(statements);
        Tokens header = clause.header();
        int name = header.has(0, "async") ? 2 : 1;
        if (header.size() > name && header.get(name).isIdentifier() && header.has(name - 1, "def")) {
            Optional<Diagnostic> flaw = name == 1
                    ? clause.error()
                    : Optional.of(Diagnostic.error(tokens.get(0).span(), "a jit function cannot be `async`"));
            statements.add(HeaderParser.function(header.from(name), decorators, flaw, clause.body()));
        } else if (header.size() > 1 && header.get(1).isIdentifier() && header.has(0, "class")) {
            statements.add(HeaderParser.type(header.from(1), clause.body()));
        } else if (header.has(0, "if")) {
            conditional(clause, line.indentation(), statements);
        } else {
            if (header.has(0, "def")) {
                errors.add(Diagnostic.error(header.span(), "expected the function's name after `def`"));
            }
            statements.add(compound(clause));
        }
    }

    /** clause := header ':' (simple statements | block) */
    private Clause clause(List<Statement> statements) {
        Lexer.Line line = lines.get(position++);
        Tokens tokens = line.tokens();
        statements.addAll(walruses(tokens));
        Optional<Diagnostic> error = tokens.error().map(token -> Diagnostic.error(token.span(), token.text()));
        error.ifPresent(errors::add);
        int colon = error.isPresent() ? -1 : tokens.find(":");
        if (colon >= 0 && colon + 1 < tokens.size()) {
            return new Clause(tokens.between(0, colon), error, SimpleStatements.parse(tokens.from(colon + 1)));
        }
        if (error.isEmpty() && (colon < 0 || !isIndentedBeyond(line.indentation()))) {
            error = Optional.of(Diagnostic.error(
                    tokens.from(tokens.size()).span(),
                    colon < 0 ? "expected `:` after this" : "expected an indented block after this"));
        }
        return new Clause(
                colon < 0 ? tokens : tokens.between(0, colon),
                error,
                block(line.indentation(), tokens.has(0, "match")));
    }

    /** conditional := 'if' clause ('elif' clause)* ('else' clause)? */
    private void conditional(Clause first, int indentation, List<Statement> statements) {
        List<Clause> clauses = new ArrayList<>(List.of(first));
        while (continuesWith("elif", indentation)) {
            clauses.add(clause(statements));
        }
        List<Statement> rest = List.of();
        if (continuesWith("else", indentation)) {
            Clause last = clause(statements);
            rest = last.error().isEmpty() && last.header().size() == 1 ? last.body() : List.of(compound(last));
        }
        for (Clause clause : clauses.reversed()) {
            Expression condition = clause.error()
                    .<Expression>map(error -> new Expression.Invalid(error.span(), error.message(), List.of()))
                    .orElseGet(() -> ExpressionParser.parse(clause.header().from(1)));
            rest = List.of(new Statement.If(clause.header().span(), condition, clause.body(), rest));
        }
        statements.addAll(rest);
    }

    private static Statement compound(Clause clause) {
        Tokens header = clause.header();
        Span span = header.span();
        if (clause.error().isPresent()) {
            Diagnostic error = clause.error().get();
            return new Statement.Other(error.span(), error.message(), header.namesBefore("="), clause.body());
        }
        int in = header.find("in");
        if (header.has(0, "for") && in > 0) {
            return new Statement.For(
                    span,
                    ExpressionParser.parse(header.between(1, in)),
                    ExpressionParser.parse(header.from(in + 1)),
                    clause.body());
        }
        if (header.has(0, "while")) {
            return new Statement.While(span, ExpressionParser.parse(header.from(1)), clause.body());
        }
        String word = header.isEmpty() ? "" : header.get(0).text();
        String message = switch (word) {
            case "else" -> "in a jit function, only an `if` may have an `else`, with nothing before its colon";
            case "elif" -> "this `elif` follows no `if`";
            case "for" -> "expected `in` after the loop's variable";
            case "try", "except", "finally", "with", "match", "async" -> ExpressionParser.unsupported("`" + word + "`");
            default -> "this is not a valid statement";
        };
        return new Statement.Other(span, message, boundBy(header), clause.body());
    }

    private static List<Name> boundBy(Tokens header) {
        if (header.has(0, "case") || header.has(0, "async")) {
            return header.names();
        }
        int as = Iterables.indexOf(header.list(), token -> token.is("as"));
        return as < 0 ? List.of() : header.from(as).targets();
    }

    private static List<Statement> walruses(Tokens tokens) {
        return tokens.namesBefore(":=").stream()
                .<Statement>map(name -> new Statement.Other(
                        name.span(), ExpressionParser.unsupported("`:=`"), List.of(name), List.of()))
                .toList();
    }

    private Statement invalid(Tokens tokens, String message, List<Statement> body) {
        errors.add(Diagnostic.error(tokens.get(0).span(), message));
        return new Statement.Other(tokens.get(0).span(), message, tokens.namesBefore("="), body);
    }

    private boolean isIndentedBeyond(int indentation) {
        return position < lines.size() && lines.get(position).indentation() > indentation;
    }

    private boolean continuesWith(String keyword, int indentation) {
        return position < lines.size()
                && lines.get(position).indentation() == indentation
                && lines.get(position).tokens().has(0, keyword);
    }
}
