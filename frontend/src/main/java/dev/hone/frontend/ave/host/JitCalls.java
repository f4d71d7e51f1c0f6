package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.source.Diagnostic;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** The functions that host code passes to {@code avelang.jit}, as in {@code kernel = avelang.jit(plain)}. */
final class JitCalls {
    private static final Pattern PROSE = Pattern.compile("\"[^\"]*+\"|'[^']*+'|#.*+");

    private final Evaluator evaluator;
    private final Consumer<Diagnostic> warnings;
    private final Set<Statement.Function> passed = Collections.newSetFromMap(new IdentityHashMap<>());

    JitCalls(Evaluator evaluator, Consumer<Diagnostic> warnings) {
        this.evaluator = evaluator;
        this.warnings = warnings;
    }

    boolean passes(Statement.Function function) {
        return passed.contains(function);
    }

    void read(Statement statement, Scope scope) {
        if (!statement.span().text().contains("jit")) {
            return;
        }
        if (statement instanceof Statement.Assign assign) {
            read(statement, assign.value(), scope);
        } else if (statement instanceof Statement.Evaluate evaluate) {
            read(statement, evaluate.value(), scope);
        } else if (statement instanceof Statement.Return exit) {
            exit.value().ifPresent(value -> read(statement, value, scope));
        }
    }

    private void read(Statement statement, Expression value, Scope scope) {
        Expression first = value;
        while (true) {
            if (first instanceof Expression.Call call
                    && isJit(call.callee(), scope)
                    && !call.arguments().isEmpty()) {
                if (evaluator.tryEvaluate(call.arguments().getFirst(), scope).orElse(null)
                        instanceof HostValue.Function(Statement.Function function)) {
                    passed.add(function);
                } else {
                    warn(statement);
                }
                return;
            }
            if (first instanceof Expression.Call call) {
                first = call.callee();
            } else if (first instanceof Expression.Subscript subscript) {
                first = subscript.base();
            } else {
                break;
            }
        }
        // The parser keeps nothing of a list, a dict or a lambda.
        if (!(value instanceof Expression.Text)
                && PROSE.matcher(statement.span().text()).replaceAll("").contains("avelang.jit(")) {
            warn(statement);
        }
    }

    /** With or without options, as in {@code avelang.jit()(plain)}. */
    private boolean isJit(Expression callee, Scope scope) {
        Expression name =
                callee instanceof Expression.Call options && options.arguments().isEmpty() ? options.callee() : callee;
        return !(name instanceof Expression.Call)
                && evaluator.tryEvaluate(name, scope).orElse(null) instanceof HostValue.Symbol(String path)
                && HostModule.DECORATORS.contains(path);
    }

    private void warn(Statement statement) {
        warnings.accept(Diagnostic.error(
                statement.span(),
                "Hone cannot tell which function `avelang.jit` gets here, so it reads no kernel from this",
                "write `@avelang.jit` above the function"));
    }
}
