package dev.hone.tuner.kernel;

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
 * @param shape the sizes of {@code --shape}, which may be only some, and may be ranges
 * @param set values for constexprs and scalars, which override {@code tune} and {@code args}
 * @param inputShapes the shapes of the inputs that the caller supplies, whose contents are then left seeded
 */
public record RunOptions(Kernel kernel, Shape shape, Map<String, Scalar> set, Map<String, List<Long>> inputShapes) {
    /** An instance, and the exact shape at which it is called. */
    public record Call(Instance instance, Shape size) {}

    /**
     * An instance to run once or to print, which may itself print and need not return anything. Sizes that are not
     * given come from the inputs' shapes, and then from the first configured shape that agrees. The code for a range is
     * called at the size that {@link #set} or the inputs give, and otherwise at its typical size.
     */
    public Call call() {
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

        shape.ranged().stream().filter(name -> !shapeNames.contains(name)).forEach(name -> {
            throw HoneException.usage(
                    "`%s` is no part of the shape of `%s`, so it cannot be a range".formatted(name, kernel.name()));
        });
        Map<String, Scalar> constants = new LinkedHashMap<>(shape.scalars());
        constants.keySet().removeAll(shape.ranged());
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
        List<Shape> completions = completions(constants);
        return completions.stream()
                .map(whole -> call(whole, constants, supplied))
                .filter(this::takesInputs)
                .findFirst()
                .orElseGet(() -> call(completions.getFirst(), constants, supplied));
    }

    private boolean takesInputs(Call call) {
        return call.instance.at(call.size).standard().signature().parameters().stream()
                .allMatch(parameter -> {
                    TensorType type = parameter.type();
                    return TensorType.of(type.element(), inputShapes.getOrDefault(parameter.name(), type.shape()))
                                    .count()
                            == type.count();
                });
    }

    private Call call(Shape whole, Map<String, Scalar> known, Checking inputs) {
        Map<String, Scalar> constants =
                Maps.filterKeys(known, name -> !whole.bounds().containsKey(name));
        TunedValues space = kernel.space().fixing(constants, kernel.header().span());
        Launching launch = kernel.launching().supplied(inputShapes);
        return new Call(
                new Instance(kernel, whole, space, launch, inputs, false),
                whole.at(whole.sizes()).with(sizesIn(known)));
    }

    private Shape sizesIn(Map<String, Scalar> known) {
        Map<String, Long> sizes = new HashMap<>();
        known.forEach((name, value) -> {
            if (value instanceof Scalar.Int(long size)) {
                sizes.put(name, size);
            }
        });
        return Shape.exact(sizes).ordered(kernel.shapeNames());
    }

    /** The known sizes and ranges, with the rest from each configured shape that agrees with them. There is at least one. */
    private List<Shape> completions(Map<String, Scalar> known) {
        for (String name : shape.ranged()) {
            if (known.containsKey(name)
                    && !(known.get(name) instanceof Scalar.Int(long size)
                            && shape.bounds(name).contains(size))) {
                throw HoneException.usage("%s is %s, which is not in its range of %s"
                        .formatted(name, known.get(name), shape.bounds(name)));
            }
        }
        Shape given = sizesIn(known).with(shape).ordered(kernel.shapeNames());
        List<String> missing = kernel.shapeNames().stream()
                .filter(each -> !known.containsKey(each) && !given.bounds().containsKey(each))
                .toList();
        if (missing.isEmpty()) {
            return List.of(given);
        }
        // A range on the command line replaces whatever is configured for its name.
        Shape exact = given.ordered(given.bounds().keySet().stream()
                .filter(name -> !shape.ranged().contains(name))
                .toList());
        List<Shape> completions = kernel.shapes().stream()
                .filter(configured -> configured.contains(exact)
                        && known.keySet().stream()
                                .noneMatch(name -> configured.bounds().containsKey(name)
                                        && !given.bounds().containsKey(name)))
                .map(configured -> configured.with(given))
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
