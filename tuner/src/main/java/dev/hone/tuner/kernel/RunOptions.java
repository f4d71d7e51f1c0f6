package dev.hone.tuner.kernel;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.hone.frontend.source.Suggestions;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.model.HoneException;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What the options of {@code hone run} and {@code hone emit} say about a kernel.
 *
 * @param shape the sizes of {@code --shape}, which may be only some
 * @param set values for constexprs and scalars, which override {@code tune} and {@code args}
 * @param inputShapes the shapes of the inputs that the caller supplies, whose contents are then left seeded
 */
public record RunOptions(Kernel kernel, Shape shape, Map<String, Scalar> set, Map<String, List<Long>> inputShapes) {
    /**
     * An instance to run once or to print, which may itself print and need not return anything. Sizes that are not
     * given come from the inputs' shapes, and then from the first configured shape that agrees.
     */
    public Instance instance() {
        Definition definition = kernel.definition();
        List<String> shapeNames = kernel.shapeNames();
        List<String> constantNames = Stream.of(
                        definition.constants(),
                        shapeNames,
                        kernel.space().tune().keySet(),
                        kernel.space().arguments().keySet())
                .flatMap(Collection::stream)
                .distinct()
                .toList();
        requireKnown(shape.sizes().keySet(), "constexpr", constantNames);
        requireKnown(
                set.keySet(),
                "constexpr or scalar",
                Stream.concat(constantNames.stream(), definition.parameters(Kind.SCALAR).stream())
                        .distinct()
                        .toList());
        requireKnown(inputShapes.keySet(), "input", definition.parameters(Kind.SCALAR, Kind.TENSOR));

        Map<String, Scalar> constants = new LinkedHashMap<>(shape.scalars());
        Map<String, InputSource> buffers = new HashMap<>(kernel.checking().buffers());
        set.forEach((parameter, value) -> {
            if (!constantNames.contains(parameter)) {
                buffers.put(parameter, InputSource.fill(value, parameter));
            } else if (!constants.computeIfAbsent(parameter, _ -> value).equals(value)) {
                throw HoneException.usage("--shape and --set give different values for " + parameter);
            }
        });
        for (String input : inputShapes.keySet()) {
            if (constantNames.contains(input)) {
                throw HoneException.usage("`%s` has its value from `%s`, so it takes no input; --set can override it"
                        .formatted(input, shapeNames.contains(input) ? "shapes" : "args"));
            }
            buffers.remove(input);
        }
        if (!constants.keySet().containsAll(shapeNames) && !inputShapes.isEmpty()) {
            definition.inferConstexprs(inputShapes).forEach((parameter, value) -> {
                if (shapeNames.contains(parameter)) {
                    constants.putIfAbsent(parameter, value);
                }
            });
        }
        Checking supplied = new Checking(
                buffers, kernel.checking().reference(), kernel.checking().tolerance());
        List<Map<String, Scalar>> completions = completions(constants);
        return completions.stream()
                .map(values -> instance(values, supplied))
                .filter(this::takesInputs)
                .findFirst()
                .orElseGet(() -> instance(completions.getFirst(), supplied));
    }

    private boolean takesInputs(Instance instance) {
        return instance.standard().signature().parameters().stream().allMatch(parameter -> {
            TensorType type = parameter.type();
            return TensorType.of(type.element(), inputShapes.getOrDefault(parameter.name(), type.shape()))
                            .count()
                    == type.count();
        });
    }

    private Instance instance(Map<String, Scalar> values, Checking inputs) {
        Map<String, Scalar> constants = new LinkedHashMap<>(values);
        Map<String, Long> sizes = new HashMap<>();
        for (String parameter : kernel.shapeNames()) {
            if (constants.get(parameter) instanceof Scalar.Int(long size)) {
                sizes.put(parameter, size);
                constants.remove(parameter);
            }
        }
        TunedValues space = kernel.space().fixing(constants, kernel.header().span());
        Launching launch = kernel.launching().supplied(inputShapes);
        return new Instance(kernel, Shape.of(kernel.shapeNames(), sizes), space, launch, inputs, false);
    }

    /** The known values, with the rest from each configured shape that agrees with them. There is at least one. */
    private List<Map<String, Scalar>> completions(Map<String, Scalar> known) {
        List<String> missing = kernel.shapeNames().stream()
                .filter(each -> !known.containsKey(each))
                .toList();
        if (missing.isEmpty()) {
            return List.of(known);
        }
        List<Map<String, Scalar>> completions = kernel.shapes().stream()
                .map(Shape::scalars)
                .filter(sizes ->
                        Maps.difference(sizes, known).entriesDiffering().isEmpty())
                .<Map<String, Scalar>>map(sizes -> ImmutableMap.<String, Scalar>builder()
                        .putAll(known)
                        .putAll(sizes)
                        .buildKeepingLast())
                .toList();
        if (completions.isEmpty()) {
            String reason = kernel.shapes().isEmpty()
                    ? ""
                    : ", since no configured shape has "
                            + Shape.describe(Maps.filterKeys(known, kernel.shapeNames()::contains));
            throw HoneException.usage("`" + kernel.name() + "` needs " + Kernel.option(missing) + reason);
        }
        return completions;
    }

    private void requireKnown(Collection<String> names, String kind, List<String> known) {
        for (String each : names) {
            if (!known.contains(each)) {
                throw HoneException.usage("`%s` has no %s named `%s`; %s"
                        .formatted(kernel.name(), kind, each, Suggestions.hint(each, known)));
            }
        }
    }
}
