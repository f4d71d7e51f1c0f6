package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.host.Evaluator;
import dev.hone.frontend.ave.host.HostBinding;
import dev.hone.frontend.ave.host.HostModule;
import dev.hone.frontend.ave.host.HostValue;
import dev.hone.frontend.ave.host.Unevaluable;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.source.Rejection;
import dev.hone.model.Scalar;
import java.util.Optional;
import java.util.Set;

/**
 * Gives jit functions the names of the Python around them, and notes which they use.
 *
 * @param evaluator has the bindings, and {@code asWritten} has none
 * @param read gathers the numbers that are read, and the values that cannot be evaluated
 */
record Constants(
        HostModule module,
        Evaluator evaluator,
        Evaluator asWritten,
        DiagnosticSink report,
        boolean allowsUnknowns,
        Set<HostBinding> read) {
    /** A kernel reads a constant after all the code of its scope has run. */
    private static final int AFTER_ALL = Integer.MAX_VALUE - 1;

    static AveValue.Scalar of(Scalar scalar) {
        return switch (scalar) {
            case Scalar.Bool(boolean value) -> AveValue.Scalar.literal(ScalarType.BOOL, value ? 1 : 0);
            case Scalar.Int(long value) ->
                AveValue.Scalar.literal(value == (int) value ? ScalarType.I32 : ScalarType.I64, value);
            case Scalar.Real(double value) -> AveValue.Scalar.literal(ScalarType.F64, value);
        };
    }

    /** Whether the source surely gives it a number. */
    boolean isNumber(HostBinding definition) {
        return asWritten
                .tryRead(definition, AFTER_ALL)
                .flatMap(HostValue::scalar)
                .isPresent();
    }

    /** @param mayBeNumber false where the name is called or has an attribute, so that no binding could supply it */
    AveValue value(Expression.Name use, HostBinding definition, boolean mayBeNumber) {
        if (definition.hidesGlobal()) {
            report.warn(
                    use.span(),
                    use + " is the enclosing function's variable here, but the module's in upstream Ave",
                    "rename one of them");
        }
        HostValue value;
        try {
            value = evaluator.read(definition, use.span().start());
        } catch (Unevaluable failure) {
            return unevaluable(use, definition, failure, mayBeNumber && definition.isOverridable());
        }
        return switch (value) {
            case HostValue.Symbol(String path) -> Symbols.imported(use.span(), path);
            case HostValue.Function(Statement.Function function) ->
                module.jitFunction(function)
                        .map(helper -> new AveValue.Helper(function, helper.scope(), Optional.empty()))
                        .orElseThrow(() -> new Rejection(
                                use.span(), use + " is not a jit function", "decorate it with `@avelang.jit`"));
            case HostValue.Int _, HostValue.Real _, HostValue.Bool _ -> {
                read.add(definition);
                yield of(value.scalar().orElseThrow(() -> new Rejection(use.span(), use + " does not fit in an i64")));
            }
            case HostValue.Text _ -> throw notNumber(use, "a string");
            case HostValue.Tuple _ -> throw notNumber(use, "a tuple");
            case HostValue.Enumeration _ -> throw notNumber(use, "an enum");
        };
    }

    private static Rejection notNumber(Expression.Name use, String kind) {
        return new Rejection(
                use.span(),
                use + " is " + kind + ", and a jit function can only read bools, integers and floats from outside",
                "give each number that the kernel needs a constant of its own");
    }

    private AveValue unevaluable(
            Expression.Name use, HostBinding definition, Unevaluable failure, boolean isSuppliable) {
        if (!isSuppliable) {
            throw new Rejection(
                    use.span(),
                    use + " cannot be used in a jit function",
                    "note: " + failure.explanation(),
                    "a jit function can use the language, numeric constants, and the jit functions of its own file");
        }
        read.add(definition);
        if (allowsUnknowns) {
            return new AveValue.Unknown();
        }
        throw new Rejection(
                use.span(),
                "the value of " + use + " is not known",
                "note: " + failure.explanation(),
                "give it in hone.toml, as in `args = { %s = 64 }`".formatted(use.text()));
    }
}
