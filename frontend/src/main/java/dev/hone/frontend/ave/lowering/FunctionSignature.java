package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.source.Rejection;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;

/**
 * A function's parameters and results, in one frame. Its constexpr parameters are declared first, since they may size
 * the others.
 *
 * @param types one for each parameter: {@code al.constexpr}, a scalar, tensor or pointer type, or unknown
 */
record FunctionSignature(List<Statement.Parameter> parameters, List<AveValue> types, Optional<Operand> result) {
    /** @param constexprs gives the value of the constexpr parameter at an index */
    static FunctionSignature read(Frame frame, IntFunction<AveValue> constexprs) {
        DiagnosticSink report = frame.context.report();
        Statement.Function function = frame.function.definition();
        function.flaw().ifPresent(report::error);
        List<Statement.Parameter> parameters = function.parameters();
        List<AveValue> types = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (Statement.Parameter parameter : parameters) {
            if (!names.add(parameter.name().text())) {
                report.error(parameter.name().span(), "there is already a parameter " + parameter.name());
            }
            types.add(isCall(parameter) ? new AveValue.Unknown() : type(frame, parameter));
        }
        for (int index = 0; index < parameters.size(); index++) {
            if (types.get(index).equals(Symbols.CONSTEXPR)) {
                frame.variables.declare(
                        parameters.get(index).name().text(), Variable.Kind.CONSTEXPR, constexprs.apply(index));
            }
        }
        for (int index = 0; index < parameters.size(); index++) {
            if (isCall(parameters.get(index))) {
                types.set(index, type(frame, parameters.get(index)));
            }
        }
        return new FunctionSignature(parameters, types, function.result().map(frame.expressions()::head));
    }

    boolean returnsTuple() {
        return result.filter(type -> type.value() instanceof AveValue.Tuple).isPresent();
    }

    List<Operand> resultTypes() {
        return result.filter(type -> !(type.value() instanceof AveValue.Nothing)
                        && !type.value().equals(Symbols.VOID))
                .map(type -> returnsTuple() ? type.items() : List.of(type))
                .orElse(List.of());
    }

    static boolean isCall(Statement.Parameter parameter) {
        return parameter.annotation().filter(Expression.Call.class::isInstance).isPresent();
    }

    private static AveValue type(Frame frame, Statement.Parameter parameter) {
        Expression.Name name = parameter.name();
        return frame.attempt(name.span(), () -> {
            Expression annotation = parameter
                    .annotation()
                    .orElseThrow(() -> new Rejection(
                            name.span(),
                            "the parameter " + name + " needs a type",
                            "annotate it, as with `al.i32`, `al.Pointer(al.f32)` or `al.constexpr`"));
            Operand type = frame.expressions().head(annotation);
            return switch (type.value()) {
                case AveValue.Dtype _, AveValue.TensorOf _, AveValue.PointerTo _ -> type.value();
                case AveValue.Symbol symbol when symbol.equals(Symbols.CONSTEXPR) -> symbol;
                default ->
                    throw type.mismatch(
                            "a parameter's type",
                            "use a type such as `al.i32`, `al.Pointer(al.f32)`, `al.Tensor((4, 4), al.f32)` or `al.constexpr`");
            };
        });
    }

    /** Declares the parameters that are not constexpr, lowers the body, and gives its result. */
    AveValue lowerBody(Frame frame, List<AveValue> arguments) {
        for (int index = 0; index < parameters.size(); index++) {
            if (!types.get(index).equals(Symbols.CONSTEXPR)) {
                frame.variables.declare(parameters.get(index).name().text(), Variable.Kind.GIVEN, arguments.get(index));
            }
        }
        Statement.Function function = frame.function.definition();
        // A broken signature may have lost parameters and results, whose uses would all be errors.
        if (function.flaw().isPresent()) {
            return new AveValue.Unknown();
        }
        return frame.exits.function(
                new Results(frame.context, function.name(), this),
                () -> frame.statements().lower(function.body()));
    }
}
