package dev.hone.frontend.tensor.names;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Suggestions;
import dev.hone.frontend.tensor.syntax.CommonMistakes;
import dev.hone.frontend.tensor.syntax.Identifier;
import dev.hone.model.ElementType;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Words the errors for unknown names in one file, with what was probably meant. */
final class Spelling {
    private final Set<String> functions;
    // A search reads every name in scope, so a huge file of unknown names would take quadratic time.
    private int searchesLeft = 200;

    Spelling(Set<String> definedFunctions) {
        functions = new LinkedHashSet<>(definedFunctions);
        Arrays.stream(Builtin.values()).map(Builtin::toString).forEach(functions::add);
    }

    Diagnostic unknownVariable(Identifier name, Stream<String> visible, Optional<Identifier> outOfScope) {
        Optional<String> hint;
        if (outOfScope.isPresent()) {
            hint = Optional.of("note: the %s of line %d ends with its block"
                    .formatted(name, outOfScope.get().span().line()));
        } else if (functions.contains(name.name())) {
            hint = Optional.of(name + " is a function: call it, as in `" + name.name() + "(x)`");
        } else if (ElementType.named(name.name()).isPresent()) {
            hint = Optional.of(
                    name + " is a type; `full(shape=[2, 3], value=0, dtype=" + name.name() + ")` is a value");
        } else {
            hint = CommonMistakes.hintForWord(name.name()).or(() -> nearest(name, visible));
        }
        return new Diagnostic(name.span(), "unknown name " + name, hint.stream().toList());
    }

    Diagnostic unknownFunction(Identifier name, boolean isVariable) {
        Optional<String> hint;
        if (isVariable) {
            hint = Optional.of(name + " is a variable: index it with `" + name.name() + "[i]`");
        } else if (ElementType.named(name.name()).isPresent()) {
            hint = Optional.of("convert with `cast(x, dtype=" + name.name() + ")`");
        } else {
            hint = counterpart(name.name()).or(() -> nearest(name, functions.stream()));
        }
        return new Diagnostic(
                name.span(), "unknown function " + name, hint.stream().toList());
    }

    private static Optional<String> counterpart(String numpyName) {
        return Optional.ofNullable(
                switch (numpyName) {
                    case "zeros", "ones" -> "fill a tensor with `full(shape=[2, 3], value=0.0, dtype=f32)`";
                    case "arange" -> "count with `iota(shape=[4], axis=0)`";
                    case "dot" -> "write `matmul(a, b)` for matrices, or `sum(a * b)` for vectors";
                    case "maximum", "minimum" -> "did you mean `" + numpyName.substring(0, 3) + "`?";
                    case "concatenate", "cat" -> "did you mean `concat`?";
                    default -> null;
                });
    }

    private Optional<String> nearest(Identifier name, Stream<String> candidates) {
        return searchesLeft-- > 0 ? Suggestions.didYouMean(name.name(), candidates.toList()) : Optional.empty();
    }
}
