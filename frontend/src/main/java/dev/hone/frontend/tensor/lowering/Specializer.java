package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.names.ResolvedFunction;
import dev.hone.frontend.tensor.names.ResolvedProgram;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.Identifier;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Lowers one function as the root of a graph. */
public final class Specializer {

    private final GraphBuilder graph;
    private final Frame frame;
    private final Expressions expressions;

    private Specializer(
            ResolvedProgram program,
            ResolvedFunction function,
            Consumer<Diagnostic> errors,
            Optional<Map<Inliner.Instance, Long>> checked) {

        this.graph = new GraphBuilder(function.definition().name().span());
        this.frame = new Frame(function, Optional.empty(), errors);
        this.expressions = new Expressions(new Inliner(program, graph, errors, checked), graph, frame);
    }

    /**
     * Reports the errors of types and shapes that do not depend on the values of the functions' own constexprs.
     *
     * @return for each function that passes a limit, or calls one that does, that error
     */
    public static Map<String, List<Diagnostic>> check(ResolvedProgram program, Consumer<Diagnostic> errors) {
        Map<Inliner.Instance, Long> checked = new HashMap<>();
        Map<String, List<Diagnostic>> pastLimit = new HashMap<>();
        for (ResolvedFunction function : program.calleesFirst()) {
            Optional<String> callee = function.calls().stream()
                    .map(Identifier::name)
                    .filter(pastLimit::containsKey)
                    .findFirst();
            // It would only pass the same limit again.
            if (callee.isPresent()) {
                pastLimit.put(function.name(), pastLimit.get(callee.get()));
                continue;
            }
            try {
                new Specializer(program, function, errors, Optional.of(checked)).lower(Map.of(), List.of());
            } catch (CompileException limit) {
                limit.diagnostics().forEach(errors);
                pastLimit.put(function.name(), limit.diagnostics());
            }
        }
        return pastLimit;
    }

    /** The graph is sound only if nothing is reported and the function and its callees have no errors of names. */
    public static Optional<Graph> specialize(
            ResolvedProgram program,
            ResolvedFunction function,
            Map<String, Scalar> bindings,
            List<Extent.Symbol> ranged,
            Map<String, Extent> computed,
            Consumer<Diagnostic> errors) {
        Map<String, Operand.Valued> values = new HashMap<>();
        bindings.forEach((name, value) -> values.put(name, Operand.Known.of(Atom.of(value))));
        computed.forEach((name, value) -> values.put(name, Operand.Valued.of(value)));
        ranged.forEach(size -> values.put(size.name(), Operand.Valued.of(Extent.of(size))));
        for (Identifier name : function.definition().constexprs()) {
            if (!values.containsKey(name.name())) {
                errors.accept(Diagnostic.error(
                        name.span(),
                        "the constexpr " + name + " of " + function.definition().name() + " has no value"));
            }
        }
        try {
            return new Specializer(program, function, errors, Optional.empty()).lower(values, ranged);
        } catch (CompileException limit) {
            limit.diagnostics().forEach(errors);
            return Optional.empty();
        }
    }

    private Optional<Graph> lower(Map<String, Operand.Valued> bindings, List<Extent.Symbol> ranged) {
        FunctionDefinition definition = frame.function().definition();
        if (!definition.signatureIsWhole()) {
            return Optional.empty();
        }
        for (Identifier name : definition.constexprs()) {
            Operand value = bindings.get(name.name());
            frame.bind(name, value == null ? new Operand.Unbound(PartialShape.SCALAR, name.name()) : value);
        }
        List<Graph.Parameter> parameters = new ArrayList<>();
        for (FunctionDefinition.Parameter parameter : definition.runtimeParameters()) {
            Identifier name = parameter.name();
            Operand.Valued binding = bindings.get(name.name());
            frame.check(() -> {
                ValueType type =
                        new StaticValues(expressions).type(parameter.type().orElseThrow());
                Computed value = binding == null ? graph.fresh(type) : constant(name, type, binding);
                frame.bind(name, value);
                if (binding == null) {
                    parameters.add(new Graph.Parameter(name.name(), value.value()));
                }
            });
        }
        return Inliner.resultTypes(frame, expressions)
                .flatMap(types -> definition.body().map(new ControlFlow(graph, frame, expressions, types)::function))
                .map(results -> new Graph(
                        List.copyOf(parameters),
                        List.copyOf(ranged),
                        graph.current().close(results)));
    }

    private Computed constant(Identifier name, ValueType type, Operand.Valued value) {
        if (!type.shape().isScalar() || !value.family().canBecome(type.element())) {
            Object given =
                    value instanceof Operand.Known known ? known.elements().getFirst() : "a range";
            throw new Rejection(name.span(), name + " is " + type + ", so it cannot be set to " + given);
        }
        return Adaptation.adapt(graph, new LocatedOperand(value, name.span()), type.element());
    }
}
