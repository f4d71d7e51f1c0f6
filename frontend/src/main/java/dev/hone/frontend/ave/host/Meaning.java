package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;

/** What a statement of host code gives a name. */
public sealed interface Meaning {
    /** An expression, and the scope in which it is evaluated. */
    record Computed(Expression value, Scope scope) implements Meaning {}

    /** The reason completes "its value cannot be evaluated, because". */
    record Opaque(String reason) implements Meaning {}

    /** A dotted path into one of the modules that Hone knows. */
    record Imported(String path) implements Meaning {}

    /** The scope is the function's own. */
    record Function(Statement.Function definition, Scope scope) implements Meaning {}

    record Type(Statement.ClassDefinition definition, Scope members) implements Meaning {}
}
