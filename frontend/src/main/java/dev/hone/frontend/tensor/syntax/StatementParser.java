package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Suggestions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Parses the body of one function, going on after each broken statement. */
record StatementParser(Tokens tokens, ExpressionParser expressions, List<Diagnostic> errors) {
    /** <code>body = "{" {[statement] (LINE_BREAK | ";")} [statement] "}"</code> */
    Body body() {
        Span open = tokens.expect("{", "a body goes between braces").span();
        int earlierErrors = errors.size();
        List<Statement> statements = new ArrayList<>();
        while (!tokens.accept("}")) {
            if (tokens.atEnd() || tokens.atFunction()) {
                // An earlier error may have swallowed the brace.
                if (errors.size() == earlierErrors) {
                    errors.add(Diagnostic.error(
                            open,
                            "this `{` is never closed",
                            "add a `}` before " + (tokens.atEnd() ? "the end of the file" : "the next function")));
                }
                break;
            }
            if (tokens.peek().endsStatement()) {
                tokens.next();
            } else {
                addStatement(statements);
            }
        }
        return Body.of(statements, tokens.since(open));
    }

    private void addStatement(List<Statement> statements) {
        int start = tokens.position();
        try {
            statements.add(statement());
            if (!tokens.peek().endsStatement() && !tokens.at("}") && !tokens.atFunction()) {
                throw tokens.unexpected("the end of the statement");
            }
        } catch (Rejection e) {
            e.diagnostic().ifPresent(errors::add);
            tokens.skipStatement(start);
        }
    }

    /** {@code statement = declaration | conditional | loop | "return" [several(expression)] | simple} */
    private Statement statement() {
        Span start = tokens.peek().span();
        if (tokens.accept("var")) {
            return declaration(start);
        }
        if (tokens.at("if")) {
            return tokens.nested(this::conditional);
        }
        if (tokens.at("for")) {
            return tokens.nested(this::loop);
        }
        if (tokens.accept("return")) {
            boolean bare = tokens.peek().endsStatement() || tokens.at("}");
            return new Statement.Return(bare ? List.of() : values(), tokens.since(start));
        }
        return simple(start);
    }

    /** {@code declaration = "var" several(NAME [":" type]) "=" several(expression)} */
    private Statement declaration(Span start) {
        List<Statement.Variable> variables = tokens.several(() -> new Statement.Variable(
                tokens.identifier("a variable's name"),
                tokens.accept(":") ? Optional.of(expressions.type(errors)) : Optional.empty()));
        if (tokens.peek().endsStatement() || tokens.at("}")) {
            throw new Rejection(
                    tokens.since(start),
                    "a variable needs an initial value",
                    "add `= ...`; `full(shape=[2, 3], value=0.0, dtype=f32)` makes a tensor of zeros");
        }
        tokens.expect("=", "a declaration is `var x = ...` or `var x: f32 = ...`");
        return new Statement.Declare(variables, values(), tokens.since(start));
    }

    /** {@code conditional = "if" expression body ["else" (conditional | body)]} */
    private Statement conditional() {
        Span start = tokens.next().span();
        Expression condition = expressions.expression();
        if (tokens.at("=")) {
            throw tokens.unexpected("`{`", "compare with `==`");
        }
        Body whenTrue = body();
        Body whenFalse;
        if (!tokens.accept("else")) {
            whenFalse = Body.of(List.of(), whenTrue.end());
        } else if (tokens.at("if")) {
            Statement next = tokens.nested(this::conditional);
            whenFalse = Body.of(List.of(next), next.span());
        } else {
            whenFalse = body();
        }
        return new Statement.If(condition, whenTrue, whenFalse, tokens.since(start));
    }

    /** {@code loop = "for" NAME "in" expression ".." expression body} */
    private Statement loop() {
        String form = "a loop is `for i in start..end { ... }`";
        Span start = tokens.next().span();
        if (tokens.peek().kind() != Token.Kind.NAME) {
            throw tokens.unexpected("the name of the loop's index", form);
        }
        Identifier index = tokens.identifier("a name");
        tokens.expect("in", form);
        Expression first = expressions.expression();
        tokens.expect("..", form);
        return new Statement.For(index, first, expressions.expression(), body(), tokens.since(start));
    }

    /** {@code simple = call | several(target) "=" several(expression)} */
    private Statement simple(Span start) {
        Token first = tokens.peek();
        if (tokens.atOperator()) {
            throw tokens.unexpected("a statement", Tokens.continuationHint(first));
        }
        if (first.kind() != Token.Kind.NAME) {
            throw tokens.unexpected("a statement");
        }
        List<Expression> left = values();
        if (tokens.accept("=")) {
            return new Statement.Assign(
                    left.stream().map(StatementParser::target).toList(), values(), tokens.since(start));
        }
        boolean ended = tokens.peek().endsStatement() || tokens.at("}");
        if (ended && left.size() == 1 && left.getFirst() instanceof Expression.Call call) {
            return new Statement.Perform(call, call.span());
        }
        Optional<String> hint = CommonMistakes.hintForWord(first.text());
        if (hint.isPresent()) {
            throw new Rejection(start, first.describe() + " is not a keyword", hint.get());
        }
        if (ended) {
            throw new Rejection(
                    tokens.since(start), "this value is never used", "`return` it, or keep it with `var x = ...`");
        }
        if (tokens.peek().kind() == Token.Kind.NAME || tokens.at(":")) {
            throw tokens.unexpected(
                    "`=` or `(`",
                    Suggestions.didYouMean(first.text(), List.of("var", "return", "for", "if"))
                            .orElse("a declaration is `var x = ...` or `var x: f32 = ...`"));
        }
        throw tokens.unexpected(left.getLast() instanceof Expression.Call ? "the end of the statement" : "`=`");
    }

    /** {@code target = NAME {"[" list(index) "]"}} */
    private static Statement.Target target(Expression expression) {
        if (expression instanceof Expression.Name name) {
            return new Statement.Target(name.identifier(), List.of(), name.span());
        }
        if (expression instanceof Expression.Index index && index.source() instanceof Expression.Name name) {
            return new Statement.Target(name.identifier(), index.indices(), index.span());
        }
        throw new Rejection(expression.span(), "only a variable, or an indexed part of one, can be assigned");
    }

    private List<Expression> values() {
        return tokens.several(expressions::expression);
    }
}
