package dev.hone.frontend.tensor;

import com.google.common.collect.Lists;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.DeepStack;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.ErrorList;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.lowering.Specializer;
import dev.hone.frontend.tensor.names.ResolvedFunction;
import dev.hone.frontend.tensor.names.ResolvedProgram;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.ProgramParser;
import dev.hone.frontend.tensor.syntax.TypeExpression;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A parsed and checked file of the tensor language. Immutable, so threads may share it. */
public final class TensorFile {
    private final Source source;
    private final ResolvedProgram program;
    private final List<Diagnostic> diagnostics;

    /** Reaching a limit takes a while, so no function does it twice. */
    private final Map<String, List<Diagnostic>> pastLimit;

    private TensorFile(Source source) {
        this.source = source;
        ErrorList errors = new ErrorList();
        program = new ResolvedProgram(new ProgramParser(source).program(errors::add));
        program.errors().forEach(errors::add);
        pastLimit = Specializer.check(program, errors::add);
        diagnostics = errors.sorted();
    }

    /** Never throws for a bad source: an error spoils only its function and that function's callers. */
    public static TensorFile parse(Source source) {
        return DeepStack.call(() -> new TensorFile(source));
    }

    /** The errors that can be found with no values for constexpr parameters, in source order. */
    public List<Diagnostic> diagnostics() {
        return diagnostics;
    }

    /** In source order, broken ones included. */
    public List<FunctionHeader> functions() {
        return program.functions().stream()
                .map(function -> FunctionHeader.of(function.definition()))
                .toList();
    }

    /**
     * Builds a function's graph.
     *
     * @param bindings a value for each constexpr. One for a runtime scalar makes it a constant, and takes it out of the
     *     graph's parameters. Names that are no parameter are ignored.
     * @throws CompileException with the errors of this function and its callees
     */
    public Graph specialize(String function, Map<String, Scalar> bindings) {
        return specialize(function, bindings, List.of());
    }

    /**
     * Builds one graph that gives, at each size of some ranges, what the function specialized at that size gives.
     *
     * @param ranged the graph's sizes. Each is bound by its name, in place of any of the bindings
     * @throws CompileException also with the errors that only some sizes have, and the uses of a range that cannot be served
     */
    public Graph specialize(String function, Map<String, Scalar> bindings, List<Extent.Symbol> ranged) {
        return specialize(function, bindings, ranged, Map.of());
    }

    /** Likewise, with further bindings that are computed from the ranged sizes. */
    public Graph specialize(
            String function, Map<String, Scalar> bindings, List<Extent.Symbol> ranged, Map<String, Extent> computed) {
        ResolvedFunction root = find(function);
        if (pastLimit.containsKey(function)) {
            throw new CompileException(pastLimit.get(function));
        }
        ErrorList errors = new ErrorList();
        program.errorsReachableFrom(root).forEach(errors::add);
        Optional<Graph> graph =
                DeepStack.call(() -> Specializer.specialize(program, root, bindings, ranged, computed, errors::add));
        if (errors.size() > 0) {
            throw new CompileException(errors.sorted());
        }
        return graph.orElseThrow();
    }

    /**
     * The constexprs that are the whole of a dimension of the given parameters.
     *
     * @throws CompileException if a shape has the wrong rank, or two disagree about a constexpr
     */
    public Map<String, Scalar> inferConstexprs(String function, Map<String, List<Long>> argumentShapes) {
        FunctionDefinition definition = find(function).definition();
        Set<String> inferable = definition.inferableConstexprs();
        Map<String, Scalar> values = new LinkedHashMap<>();
        for (FunctionDefinition.Parameter parameter : definition.parameters()) {
            List<Long> shape = argumentShapes.get(parameter.name().name());
            if (shape == null || parameter.isConstexpr()) {
                continue;
            }
            TypeExpression type = parameter.type().orElseThrow();
            String mismatch =
                    parameter.name() + " is " + type.span().text() + ", but its argument has the shape " + shape;
            if (shape.size() != type.dimensions().size()) {
                throw new CompileException(Diagnostic.error(type.span(), mismatch));
            }
            for (int axis = 0; axis < shape.size(); axis++) {
                Optional<String> name = type.nameAt(axis).filter(inferable::contains);
                Scalar size = new Scalar.Int(shape.get(axis));
                Scalar earlier = name.isPresent() ? values.putIfAbsent(name.get(), size) : null;
                if (earlier != null && !earlier.equals(size)) {
                    throw new CompileException(Diagnostic.error(
                            type.dimensions().get(axis).span(),
                            mismatch,
                            "note: an earlier dimension gives " + name.get() + " = " + earlier));
                }
            }
        }
        return Collections.unmodifiableMap(values);
    }

    private ResolvedFunction find(String name) {
        return program.function(name)
                .orElseThrow(() ->
                        source.lacks("function", name, Lists.transform(program.functions(), ResolvedFunction::name)));
    }
}
