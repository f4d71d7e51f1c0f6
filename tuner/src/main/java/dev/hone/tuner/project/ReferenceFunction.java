package dev.hone.tuner.project;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The function that an entry names as its {@code reference}. */
record ReferenceFunction(Setting setting, Definition function) {
    /** A reference at one shape, and for each of its parameters the index of the kernel's that feeds it. */
    record Bound(Graph graph, List<Integer> arguments) {
        static Bound itself(Graph kernel) {
            return new Bound(
                    kernel,
                    IntStream.range(0, kernel.parameters().size()).boxed().toList());
        }
    }

    /** Checks what no shape can change. */
    void requireParametersFrom(Definition kernel) {
        int wanted = function.parameters(Kind.TENSOR).size();
        int given = kernel.parameters(Kind.TENSOR).size();
        if (wanted != given) {
            throw mismatch("takes %d tensors, and the kernel %d".formatted(wanted, given));
        }
        List<String> offered = kernel.parameters(Kind.CONSTEXPR, Kind.SCALAR);
        for (String name : function.parameters(Kind.CONSTEXPR, Kind.SCALAR)) {
            if (!offered.contains(name)) {
                throw mismatch(
                        "takes `" + name + "`, and the kernel has no scalar or constexpr of that name",
                        Problems.suggest(name, offered));
            }
        }
    }

    Bound bind(Definition kernel, Graph kernelGraph, Map<String, Scalar> constants) {
        Map<String, Scalar> bindings = new HashMap<>(constants);
        bindings.keySet().retainAll(function.parameters(Kind.CONSTEXPR, Kind.SCALAR));
        for (String name : function.constexprs()) {
            if (!bindings.containsKey(name)) {
                throw mismatch("takes `" + name + "` as a constexpr, and the kernel only at run time");
            }
        }
        Graph graph = function.specialize(bindings);
        requireSameResults(graph.body().results(), kernelGraph.body().results());
        function.requireMeasurable(graph);

        List<String> tensors = function.parameters(Kind.TENSOR);
        List<String> offered =
                kernelGraph.parameters().stream().map(Graph.Parameter::name).toList();
        List<Integer> arguments = graph.parameters().stream()
                .map(parameter -> {
                    int position = tensors.indexOf(parameter.name());
                    String name = position < 0
                            ? parameter.name()
                            : kernel.parameters(Kind.TENSOR).get(position);
                    int index = offered.indexOf(name);
                    requireAlike(
                            "takes `" + parameter.name() + "` as",
                            parameter.value(),
                            kernelGraph.parameters().get(index).value());
                    return index;
                })
                .toList();
        return new Bound(graph, arguments);
    }

    private void requireSameResults(List<Value> own, List<Value> kernels) {
        if (own.size() != kernels.size()) {
            throw mismatch("has %d results, and the kernel %d".formatted(own.size(), kernels.size()));
        }
        for (int index = 0; index < own.size(); index++) {
            requireAlike("returns", own.get(index), kernels.get(index));
        }
    }

    private void requireAlike(String verb, Value own, Value kernels) {
        TensorType type = own.type();
        if (type.element() != kernels.type().element()
                || type.count() != kernels.type().count()) {
            throw mismatch(
                    "%s %s, where the kernel has %s".formatted(verb, type, kernels.type()),
                    "note: the element types and the numbers of elements must be equal");
        }
    }

    private CompileException mismatch(String predicate, String... notes) {
        return setting.error("the reference `" + function.name() + "` " + predicate, notes);
    }
}
