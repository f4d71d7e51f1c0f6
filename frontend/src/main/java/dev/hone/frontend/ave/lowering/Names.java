package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.host.HostBinding;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Suggestions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds what a name means: a variable, then the enclosing function's, then the host's, then one of Python's builtins. */
record Names(Frame frame) {
    /** @param mayBeNumber false where the name is called or has an attribute */
    AveValue read(Expression.Name name, boolean mayBeNumber) {
        Variables variables = frame.variables;
        Optional<Variable> own = variables.find(name.text());
        if (own.isPresent()) {
            if (own.get().isFrozenUpstream && frame.isInLayout) {
                frame.context
                        .report()
                        .warn(
                                name.span(),
                                name
                                        + " changes with the loop here, but upstream Ave uses its first value in a layout or subview",
                                "compute it from the loop's variable");
            }
            return variables.read(name, own.get());
        }
        Optional<Variable> outer = variables.findEnclosing(name.text());
        if (outer.isPresent()) {
            return captured(name, outer.get().value);
        }
        Constants constants = frame.context.constants();
        Optional<HostBinding> host = frame.function.host().captured(name.text());
        if (host.isPresent() && (!variables.isAssigned(name.text()) || constants.isNumber(host.get()))) {
            return constants.value(name, host.get(), mayBeNumber);
        }
        return Symbols.python(name.text())
                .filter(_ -> !variables.isAssigned(name.text()))
                .orElseThrow(() -> unknown(name));
    }

    private static AveValue captured(Expression.Name name, AveValue value) {
        return switch (value) {
            case AveValue.Scalar scalar when scalar.isStatic() -> value;
            case AveValue.Helper _, AveValue.Dtype _, AveValue.TensorOf _, AveValue.Symbol _, AveValue.Unknown _ ->
                value;
            default ->
                throw new Rejection(
                        name.span(),
                        "a nested function cannot see the runtime value " + name,
                        "pass it as an argument");
        };
    }

    private Rejection unknown(Expression.Name name) {
        Variables variables = frame.variables;
        if (variables.hasExpired(name.text())) {
            return new Rejection(
                    name.span(),
                    name + " ended with the block that declared it",
                    "give it a first value before that block",
                    "note: each branch and each loop's body is a scope");
        }
        if (frame.function.definition().parameters().stream()
                .anyMatch(parameter -> parameter.name().text().equals(name.text()))) {
            return new Rejection(
                    name.span(),
                    "a signature cannot depend on the runtime parameter " + name,
                    "make it an `al.constexpr`, or take an `al.Pointer` and call `al.make_tensor`");
        }
        if (variables.isAssigned(name.text())) {
            return new Rejection(name.span(), name + " is used before it has a value");
        }
        List<String> known = Stream.concat(variables.names(), frame.function.host().capturableNames().stream())
                .toList();
        Optional<String> help = name.text().equals("al")
                ? Optional.of("add `import avelang.language as al`")
                : name.text().equals("print")
                        ? Optional.of("did you mean `al.printf`?")
                        : Symbols.has("al." + name.text())
                                ? Optional.of("did you mean `al." + name.text() + "`?")
                                : Suggestions.didYouMean(name.text(), known);
        return new Rejection(name.span(), "unknown name " + name).withNote(help);
    }
}
