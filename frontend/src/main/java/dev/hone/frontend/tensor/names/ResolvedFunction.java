package dev.hone.frontend.tensor.names;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.syntax.DivisorComment;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.Identifier;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A function with the meaning of its names. A name or call that is in error has no entry.
 *
 * @param declarations from each use of a variable or parameter to where it is declared
 * @param invocations keyed by the occurrence of the callee's name
 * @param reassigned the declarations that some assignment targets
 * @param assignedInLoop from a loop's index to the outer variables that its body assigns
 * @param calls every occurrence of the name of a function of this file
 * @param divisors those of the definition whose names all exist where they stand
 * @param errors of syntax and of names
 */
public record ResolvedFunction(
        FunctionDefinition definition,
        Map<Identifier, Identifier> declarations,
        Map<Identifier, Invocation> invocations,
        Set<Identifier> reassigned,
        Map<Identifier, Set<Identifier>> assignedInLoop,
        List<Identifier> calls,
        Map<Span, Divisor> divisors,
        List<Diagnostic> errors) {
    /** A comment, with the declaration of its only name if that is a variable. */
    public record Divisor(DivisorComment comment, Optional<Identifier> soleVariable) {}

    public String name() {
        return definition.name().name();
    }
}
