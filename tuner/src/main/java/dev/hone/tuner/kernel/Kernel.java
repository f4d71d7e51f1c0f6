package dev.hone.tuner.kernel;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.model.HoneException;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.config.ConfigFile;
import dev.hone.tuner.config.ErrorCollector;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** A function under the name by which it is tuned and exported, with all that its entry says. */
public final class Kernel {
    static final int MAXIMUM_SHAPES = 1000;

    private final String name;
    private final Definition definition;
    private final List<String> shapeNames;
    private final List<Shape> shapes;
    private final TunedValues space;
    private final Launching launching;
    private final Checking checking;

    Kernel(
            String name,
            Definition definition,
            List<String> shapeNames,
            List<Shape> shapes,
            TunedValues space,
            Launching launching,
            Checking checking) {
        this.name = name;
        this.definition = definition;
        this.shapeNames = shapeNames;
        this.shapes = shapeNames.isEmpty()
                ? List.of(Shape.EMPTY)
                : shapes.stream()
                        .map(shape -> Shape.of(shapeNames, shape.sizes()))
                        .distinct()
                        .toList();
        this.space = space;
        this.launching = launching;
        this.checking = checking;
    }

    /** A function with no entry: each of its constexprs is part of the shape. */
    public static Kernel bare(Definition definition) {
        if (definition.isLaunched()) {
            throw ErrorCollector.error(
                    definition.header().span(),
                    "`%s` needs an entry in %s, which gives its grid and block"
                            .formatted(definition.name(), ConfigFile.NAME),
                    "`hone init` drafts one");
        }
        return new Kernel(
                definition.name(),
                definition,
                definition.constexprs(),
                List.of(),
                TunedValues.none(definition),
                Launching.NONE,
                Checking.DEFAULT);
    }

    public String name() {
        return name;
    }

    public Source source() {
        return definition.source();
    }

    public FunctionHeader header() {
        return definition.header();
    }

    /** One empty shape if no constexpr is part of the shape, and none for a function with constexprs and no entry. */
    public List<Shape> shapes() {
        return shapes;
    }

    /** An instance to tune, whose default program, reference and contents are known to be sound. */
    public Instance at(Shape shape) {
        if (!fits(shape)) {
            throw HoneException.usage("the shape " + shape + " does not fit; " + needs());
        }
        Instance instance = new Instance(this, Shape.of(shapeNames, shape.sizes()), space, launching, checking, true);
        ErrorCollector problems = new ErrorCollector();
        problems.run(instance::signature);
        problems.run(instance::contents);
        problems.throwIfAny();
        return instance;
    }

    /**
     * An instance to run once or to print, which may itself print and need not return anything. Sizes that are not
     * given come from the inputs' shapes, and then from the first configured shape that agrees.
     *
     * @param set values for constexprs and scalars, which override {@code tune} and {@code args}
     * @param inputShapes the shapes of the inputs that the caller supplies, whose contents are then left seeded
     */
    public Instance adHoc(Shape given, Map<String, Scalar> set, Map<String, List<Long>> inputShapes) {
        List<String> constantNames = Stream.of(
                        definition.constants(),
                        shapeNames,
                        space.tune().keySet(),
                        space.arguments().keySet())
                .flatMap(Collection::stream)
                .distinct()
                .toList();
        requireKnown(given.sizes().keySet(), "constexpr", constantNames);
        requireKnown(
                set.keySet(),
                "constexpr or scalar",
                Stream.concat(constantNames.stream(), definition.parameters(Kind.SCALAR).stream())
                        .distinct()
                        .toList());
        requireKnown(inputShapes.keySet(), "input", definition.parameters(Kind.SCALAR, Kind.TENSOR));

        Map<String, Scalar> constants = new LinkedHashMap<>(given.scalars());
        Map<String, InputSource> buffers = new HashMap<>(checking.buffers());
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
        Checking supplied = checking.withBuffers(buffers);
        Function<Map<String, Scalar>, Instance> instance =
                values -> adHoc(values, launching.supplied(inputShapes), supplied);
        List<Map<String, Scalar>> completions = completions(constants);
        return completions.stream()
                .map(instance)
                .filter(each -> takes(each, inputShapes))
                .findFirst()
                .orElseGet(() -> instance.apply(completions.getFirst()));
    }

    private static boolean takes(Instance instance, Map<String, List<Long>> inputShapes) {
        return instance.standard().signature().parameters().stream()
                .allMatch(parameter -> new TensorType(
                                        parameter.type().element(),
                                        inputShapes.getOrDefault(
                                                parameter.name(),
                                                parameter.type().shape()))
                                .count()
                        == parameter.type().count());
    }

    private Instance adHoc(Map<String, Scalar> values, Launching launch, Checking inputs) {
        Map<String, Scalar> constants = new LinkedHashMap<>(values);
        Map<String, Long> sizes = new HashMap<>();
        for (String parameter : shapeNames) {
            if (constants.get(parameter) instanceof Scalar.Int(long size)) {
                sizes.put(parameter, size);
                constants.remove(parameter);
            }
        }
        return new Instance(
                this, Shape.of(shapeNames, sizes), space.fixing(constants, header().span()), launch, inputs, false);
    }

    /** A file's contents as those of an input. */
    public Tensor fit(Tensor read, Signature.Parameter input) {
        return definition.fit(read, input.type(), "input `" + input.name() + "`");
    }

    @Override
    public String toString() {
        return name;
    }

    Definition definition() {
        return definition;
    }

    /** Whether this kernel is the function, or is checked against it. */
    public boolean uses(Definition function) {
        return definition.equals(function)
                || checking.reference()
                        .map(ReferenceFunction::function)
                        .filter(function::equals)
                        .isPresent();
    }

    public boolean fits(Shape shape) {
        return shape.sizes().keySet().equals(Set.copyOf(shapeNames));
    }

    public Kernel withShapes(List<Shape> others) {
        Kernel kernel = new Kernel(name, definition, shapeNames, others, space, launching, checking);
        if (kernel.shapes.size() > MAXIMUM_SHAPES) {
            throw HoneException.usage("a kernel may have at most " + MAXIMUM_SHAPES + " shapes");
        }
        return kernel;
    }

    /** A clause that says which {@code --shape} fits. */
    public String needs() {
        return "`" + name + "` " + (shapeNames.isEmpty() ? "takes no shape" : "needs " + option(shapeNames));
    }

    /** The known values, with the rest from each configured shape that agrees with them. There is at least one. */
    private List<Map<String, Scalar>> completions(Map<String, Scalar> known) {
        List<String> missing =
                shapeNames.stream().filter(each -> !known.containsKey(each)).toList();
        if (missing.isEmpty()) {
            return List.of(known);
        }
        List<Map<String, Scalar>> completions = shapes.stream()
                .map(Shape::scalars)
                .filter(sizes ->
                        Maps.difference(sizes, known).entriesDiffering().isEmpty())
                .<Map<String, Scalar>>map(sizes -> ImmutableMap.<String, Scalar>builder()
                        .putAll(known)
                        .putAll(sizes)
                        .buildKeepingLast())
                .toList();
        if (completions.isEmpty()) {
            String reason = shapes.isEmpty()
                    ? ""
                    : ", since no configured shape has " + Shape.describe(Maps.filterKeys(known, shapeNames::contains));
            throw HoneException.usage("`" + name + "` needs " + option(missing) + reason);
        }
        return completions;
    }

    private void requireKnown(Collection<String> names, String kind, List<String> known) {
        for (String each : names) {
            if (!known.contains(each)) {
                throw HoneException.usage("`%s` has no %s named `%s`; %s"
                        .formatted(name, kind, each, ErrorCollector.suggest(each, known)));
            }
        }
    }

    private static String option(List<String> names) {
        return names.stream().map(each -> each + "=...").collect(joining(",", "--shape ", ""));
    }
}
