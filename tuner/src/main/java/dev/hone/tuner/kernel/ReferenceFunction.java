package dev.hone.tuner.kernel;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Suggestions;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.model.Role;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import dev.hone.tuner.config.Setting;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.program.TensorProgram;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The function that an entry names as its {@code reference}. */
record ReferenceFunction(Setting setting, TensorDefinition function) {
    /**
     * A reference at one shape.
     *
     * @param arguments for each of its parameters, which of the kernel's inputs feeds it
     * @param signature the kernel's, with no window where the reference has the whole buffer
     */
    record Bound(Graph graph, List<Integer> arguments, Signature signature) {}

    static ReferenceFunction of(Setting setting, Definition named) {
        if (named instanceof TensorDefinition function) {
            return new ReferenceFunction(setting, function);
        }
        throw setting.error("`" + named.name() + "` is a jit function, and a reference must be a tensor function");
    }

    List<String> tensors() {
        return function.parameters(Kind.TENSOR);
    }

    /** The parameters that bind by name. */
    List<String> named() {
        return function.parameters(Kind.CONSTEXPR, Kind.SCALAR);
    }

    /** Checks what no shape can change. {@code given} has the names to which the entry gives values. */
    void requireParametersFrom(Definition kernel, Set<String> given) {
        if (!kernel.isLaunched()) {
            requireCount(
                    "takes %d tensors",
                    tensors().size(), kernel.parameters(Kind.TENSOR).size());
        }
        List<String> offered = Stream.concat(kernel.constantsAndScalars().stream(), given.stream())
                .distinct()
                .toList();
        for (String name : named()) {
            if (!offered.contains(name) && kernel.valueInSource(name, Map.of()).isEmpty()) {
                throw mismatch(
                        "takes `" + name + "`, and the kernel has no scalar or constexpr of that name",
                        Suggestions.hint(name, offered));
            }
        }
    }

    Bound bind(Definition kernel, Program standard, Function<String, Optional<Scalar>> constants) {
        Signature signature = standard.signature();
        List<Signature.Parameter> inputs = signature.having(Role::isInput);
        List<Signature.Parameter> buffers =
                inputs.stream().filter(input -> !input.isScalar()).toList();
        List<Signature.Parameter> outputs = signature.having(Role::isOutput);
        String[] roles = kernel.isLaunched() ? describeRoles(signature) : new String[0];
        requireCount("takes %d tensors", tensors().size(), buffers.size(), roles);
        TensorProgram program = function.specialize(bindings(inputs, constants));
        Signature own = program.signature();
        requireCount("has %d results", own.outputs().size(), outputs.size(), roles);

        Map<Signature.Parameter, Signature.Parameter> seen = new HashMap<>();
        // It returns what a tensor function returns, in the same order.
        List<TensorType> results =
                standard instanceof TensorProgram(Graph graph) ? graph.inOutputOrder(own.outputs()) : own.outputs();
        for (int index = 0; index < outputs.size(); index++) {
            match("returns", results.get(index), outputs.get(index), seen);
        }
        function.requireMeasurable(program);
        List<Integer> arguments = new ArrayList<>();
        for (Signature.Parameter parameter : own.having(Role::isInput)) {
            Signature.Parameter input = parameter.isScalar()
                    ? scalar(inputs, parameter.name()).orElseThrow()
                    : buffers.get(tensors().indexOf(parameter.name()));
            match("takes `" + parameter.name() + "` as", parameter.type(), input, seen);
            arguments.add(inputs.indexOf(input));
        }
        return new Bound(
                program.graph(),
                List.copyOf(arguments),
                new Signature(signature.parameters().stream()
                        .map(each -> seen.getOrDefault(each, each))
                        .toList()));
    }

    private Map<String, Scalar> bindings(
            List<Signature.Parameter> inputs, Function<String, Optional<Scalar>> constants) {
        Map<String, Scalar> bindings = new HashMap<>();
        for (String name : named()) {
            if (scalar(inputs, name).isEmpty()) {
                String predicate = "takes `" + name + "`, whose value in the source cannot be worked out";
                bindings.put(
                        name, constants.apply(name).orElseThrow(() -> mismatch(predicate, "give it one in `args`")));
            } else if (function.constexprs().contains(name)) {
                throw mismatch("takes `" + name + "` as a constexpr, and the kernel only at run time");
            }
        }
        return bindings;
    }

    private static Optional<Signature.Parameter> scalar(List<Signature.Parameter> inputs, String name) {
        return inputs.stream()
                .filter(input -> input.isScalar() && input.name().equals(name))
                .findAny();
    }

    private static String[] describeRoles(Signature signature) {
        String roles = signature.parameters().stream()
                .filter(each -> !each.isScalar())
                .map(each -> "`%s` is \"%s\"".formatted(each.name(), each.role()))
                .collect(Collectors.joining(", "));
        return new String[] {
            "note: " + roles,
            "a reference takes the \"in\" and \"inout\" buffers, and returns the \"out\" and \"inout\" ones; buffers.NAME.role changes a role"
        };
    }

    private void requireCount(String predicate, int own, int kernels, String... notes) {
        if (own != kernels) {
            throw mismatch(predicate.formatted(own) + ", and the kernel " + kernels, notes);
        }
    }

    /** The reference has either a buffer's window or all of it, and the same on the way in and out. */
    private void match(
            String verb,
            TensorType own,
            Signature.Parameter kernels,
            Map<Signature.Parameter, Signature.Parameter> seen) {
        Signature.Parameter view =
                seen.computeIfAbsent(kernels, _ -> own.count() == kernels.type().count() ? kernels.whole() : kernels);
        if (own.element() != view.type().element()
                || own.count() != view.compared().count()) {
            throw mismatch(
                    "%s %s, where the kernel has %s".formatted(verb, own, view.compared()),
                    "note: it stands for `" + kernels.name()
                            + "`, and the element types and the numbers of elements must be equal");
        }
    }

    private CompileException mismatch(String predicate, String... notes) {
        return setting.error("the reference `" + function.name() + "` " + predicate, notes);
    }
}
