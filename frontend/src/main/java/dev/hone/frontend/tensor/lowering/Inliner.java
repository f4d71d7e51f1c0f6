package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.names.Invocation;
import dev.hone.frontend.tensor.names.ResolvedFunction;
import dev.hone.frontend.tensor.names.ResolvedProgram;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.Identifier;
import dev.hone.frontend.tensor.syntax.TypeExpression;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Lowers calls of the file's own functions into the caller's graph.
 *
 * @param checked in a check of a whole file, the work that each instance took, so that no body is lowered twice
 */
record Inliner(
        ResolvedProgram program,
        GraphBuilder graph,
        Consumer<Diagnostic> errors,
        Optional<Map<Inliner.Instance, Long>> checked) {
    /** A function with a value for each of its constexprs, inlined at some depth of blocks. */
    record Instance(String function, List<Operand> constexprs, int depth) {}

    List<Computed> call(Invocation.OfFunction invocation, Span span, Frame caller, Expressions callerExpressions) {
        Map<String, LocatedOperand> arguments = new HashMap<>();
        invocation.arguments().forEach((name, value) -> arguments.put(name, callerExpressions.term(value)));
        FunctionDefinition definition = invocation.function();
        ResolvedFunction function = program.function(definition.name().name()).orElseThrow();
        if (program.isCut(function)) {
            throw Rejection.silent();
        }
        Frame frame = new Frame(function, Optional.of(new Frame.Caller(caller, span)), errors);
        Expressions expressions = new Expressions(this, graph, frame);
        Instance instance = new Instance(
                function.name(),
                bindConstexprs(frame, arguments),
                graph.current().depth());
        bindArguments(frame, expressions, arguments);
        List<ValueType> resultTypes = resultTypes(frame, expressions).orElseThrow(Rejection::silent);

        Optional<Long> knownWork = checked.map(seen -> seen.get(instance));
        if (definition.body().isEmpty() || knownWork.isPresent()) {
            graph.budget().spend(knownWork.orElse(0L));
            return resultTypes.stream().map(graph::fresh).toList();
        }
        long before = graph.budget().spent();
        graph.budget().spend(GraphBuilder.OPERATION);
        ControlFlow body = new ControlFlow(graph, frame, expressions, resultTypes);
        List<Computed> results = graph.inCall(
                function.name(),
                false,
                span,
                () -> body.function(definition.body().get()));
        checked.ifPresent(seen -> seen.put(instance, graph.budget().spent() - before));
        return results;
    }

    /** Empty if one is in error. */
    static Optional<List<ValueType>> resultTypes(Frame frame, Expressions expressions) {
        StaticValues statics = new StaticValues(expressions);
        return frame.attempt(() -> frame.function().definition().results().stream()
                .map(statics::type)
                .toList());
    }

    private static List<Operand> bindConstexprs(Frame frame, Map<String, LocatedOperand> arguments) {
        FunctionDefinition definition = frame.function().definition();
        Map<String, Size> dimensions = new HashMap<>();
        for (FunctionDefinition.Parameter parameter : definition.runtimeParameters()) {
            TypeExpression type = parameter.type().orElseThrow();
            LocatedOperand argument = argument(arguments, parameter);
            if (argument.shape().rank() != type.dimensions().size()) {
                throw new Rejection(
                        argument.span(),
                        demand(definition, parameter) + " " + type.span().text() + ", but this is " + argument);
            }
            for (int axis = 0; axis < type.dimensions().size(); axis++) {
                Size size = argument.shape().size(axis);
                type.nameAt(axis).ifPresent(name -> dimensions.putIfAbsent(name, size));
            }
        }
        List<Operand> values = new ArrayList<>();
        for (Identifier constexpr : definition.constexprs()) {
            LocatedOperand given = arguments.get(constexpr.name());
            Operand value = given == null
                    ? constant(Objects.requireNonNull(dimensions.get(constexpr.name())))
                    : constant(given, constexpr);
            frame.bind(constexpr, value);
            values.add(value);
        }
        return values;
    }

    private static Operand constant(Size size) {
        return size.isKnown()
                ? Operand.Valued.of(size.value())
                : new Operand.Unbound(PartialShape.SCALAR, size.toString());
    }

    private static Operand constant(LocatedOperand given, Identifier parameter) {
        if (!given.shape().isScalar()) {
            throw new Rejection(given.span(), "the constexpr " + parameter + " is a scalar, but this is " + given);
        }
        if (!(given.operand() instanceof Operand.Constant)) {
            throw StaticValues.notConstant(given, "the constexpr " + parameter);
        }
        return given.operand();
    }

    private void bindArguments(Frame frame, Expressions expressions, Map<String, LocatedOperand> arguments) {
        FunctionDefinition definition = frame.function().definition();
        StaticValues statics = new StaticValues(expressions);
        for (FunctionDefinition.Parameter parameter : definition.runtimeParameters()) {
            TypeExpression written = parameter.type().orElseThrow();
            ValueType type = frame.attempt(() -> statics.type(written)).orElseThrow(Rejection::silent);
            LocatedOperand argument = argument(arguments, parameter);
            try {
                frame.bind(parameter.name(), Adaptation.conform(graph, argument, type, demand(definition, parameter)));
            } catch (Rejection rejection) {
                String values = frame.constexprValues();
                throw rejection.withNoteIf(
                        !values.isEmpty() && !type.shape().isScalar(),
                        "note: " + parameter.name() + " is declared as "
                                + written.span().text() + ", here" + values);
            }
        }
    }

    private static LocatedOperand argument(
            Map<String, LocatedOperand> arguments, FunctionDefinition.Parameter parameter) {
        return Objects.requireNonNull(arguments.get(parameter.name().name()));
    }

    private static String demand(FunctionDefinition function, FunctionDefinition.Parameter parameter) {
        return parameter.name() + " of " + function.name() + " is";
    }
}
