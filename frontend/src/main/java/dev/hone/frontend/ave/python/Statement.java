package dev.hone.frontend.ave.python;

import com.google.common.collect.Iterables;
import com.google.common.graph.Traverser;
import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import java.util.List;
import java.util.Optional;

/** A Python statement. The span of one that has a body is that of its first line. */
public sealed interface Statement {
    Span span();

    /** A block's statements and all that run as part of them, from the outside in. */
    static Iterable<Statement> within(List<Statement> block) {
        return Traverser.forTree(Statement::nested).breadthFirst(block);
    }

    /** The statements that run as part of this statement, which a definition's body does not. */
    private Iterable<Statement> nested() {
        return switch (this) {
            case If branch -> Iterables.concat(branch.whenTrue(), branch.whenFalse());
            case For loop -> loop.body();
            case While loop -> loop.body();
            case Other other -> other.body();
            case Assign _, Evaluate _, Return _, Break _, Continue _, Assert _ -> List.of();
            case Function _, ClassDefinition _, Import _, Outer _ -> List.of();
        };
    }

    /** {@code x += e} is held as {@code x = x + e}. */
    record Assign(Span span, List<Expression> targets, Optional<Expression> annotation, Expression value)
            implements Statement {}

    record Evaluate(Span span, Expression value) implements Statement {}

    record If(Span span, Expression condition, List<Statement> whenTrue, List<Statement> whenFalse)
            implements Statement {}

    record For(Span span, Expression target, Expression iterable, List<Statement> body) implements Statement {}

    record While(Span span, Expression condition, List<Statement> body) implements Statement {}

    record Return(Span span, Optional<Expression> value) implements Statement {}

    record Break(Span span) implements Statement {}

    record Continue(Span span) implements Statement {}

    record Assert(Span span, Expression condition) implements Statement {}

    record Parameter(Name name, Optional<Expression> annotation, Optional<Expression> defaultValue) {}

    /**
     * A {@code def}.
     *
     * @param decorators without their arguments
     * @param flaw why the signature will not do for a jit function
     */
    record Function(
            Span span,
            Name name,
            List<Expression> decorators,
            List<Parameter> parameters,
            Optional<Expression> result,
            Optional<Diagnostic> flaw,
            List<Statement> body)
            implements Statement {}

    record ClassDefinition(Span span, Name name, List<Expression> bases, List<Statement> body) implements Statement {}

    /** A name, which is {@code *} for all, and the dotted path that it stands for. */
    record Alias(Name name, String path) {}

    record Import(Span span, List<Alias> aliases) implements Statement {}

    /** {@code global} or {@code nonlocal}. */
    record Outer(Span span, boolean isGlobal, List<Name> names) implements Statement {}

    /** Any other statement, or a syntax error: the error that it is in a jit function, and the names it may bind. */
    record Other(Span span, String message, List<Name> names, List<Statement> body) implements Statement {}
}
