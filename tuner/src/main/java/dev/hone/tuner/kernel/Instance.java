package dev.hone.tuner.kernel;

import static java.util.stream.Collectors.toMap;

import com.google.common.base.Suppliers;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.Contents;
import dev.hone.model.Device;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Library;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Role;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.domain.Domains;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.program.TensorProgram;
import dev.hone.tuner.search.VariantSet;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * One kernel at one shape. If that has ranges, so have its programs, and all that checks them comes from the kernel
 * {@linkplain #at specialized at a size}.
 */
public final class Instance {
    private final Kernel kernel;
    private final Definition definition;
    private final Shape shape;

    private final TunedValues space;
    private final Launching launching;
    private final Checking checking;
    private final boolean tuned;
    private final TunedCombinations combinations;
    private final Default standard;
    private final Supplier<Optional<ReferenceFunction.Bound>> reference = Suppliers.memoize(this::bindReference);
    private final Supplier<Instance> concrete = Suppliers.memoize(() -> at(typicalSize()));

    Instance(Kernel kernel, Shape shape, TunedValues space, Launching launching, Checking checking, boolean tuned) {
        this.kernel = kernel;
        definition = kernel.definition();
        this.shape = shape;
        this.space = space;
        this.launching = launching;
        this.checking = checking;
        this.tuned = tuned;
        combinations = new TunedCombinations(space, shape);
        SequencedMap<String, Scalar> first = combinations.listed().getFirst();
        standard = unlistedDefault(first).orElseGet(() -> build(first));
        requireMeasurable(standard());
        standard().signature().having(Role::isInput).stream()
                .filter(input -> !input.type().isFixed())
                .forEach(input -> source(input).requireAnyShape(input.type()));
    }

    private Instance(Instance ranged, Shape size) {
        kernel = ranged.kernel;
        definition = ranged.definition.at(size);
        shape = size;
        space = ranged.space;
        launching = ranged.launching;
        checking = ranged.checking;
        tuned = ranged.tuned;
        combinations = ranged.combinations;
        SequencedMap<String, Scalar> values = ranged.standard.values;
        standard = inKernel(() -> ranged.standard.programs.at(space.bindings(size, values)))
                .map(programs -> new Default(values, programs))
                .orElseGet(() -> build(values));
    }

    /** The ranged sizes that its programs take, after their other parameters. */
    public List<Extent.Symbol> sizes() {
        return standard().sizes();
    }

    /** The exact shape that has each of those at its typical value. */
    public Shape typicalSize() {
        return shape.at(sizes().stream().collect(toMap(Extent.Symbol::name, Extent.Symbol::typical)));
    }

    /** The kernel specialized at one exact shape of its range, with the same tuned values on offer. An exact one is itself. */
    public Instance at(Shape size) {
        return sizes().isEmpty() ? this : new Instance(this, size);
    }

    /** At its typical size. */
    public Instance concrete() {
        return concrete.get();
    }

    /** Whether its only program is the one that it is checked against, so that candidates differ from that only by their schedules. */
    public boolean isOwnReference() {
        return standard() instanceof TensorProgram
                && checking.reference().isEmpty()
                && space.tune().isEmpty();
    }

    /**
     * Refuses an anchor that needs other buffers than its whole range, whose formulas callers go by. Constraints can give the
     * two different defaults.
     */
    public Instance requireBuffersOf(Instance whole) {
        if (!standard.values.equals(whole.standard.values)) {
            Streams.forEachPair(
                    standard().signature().parameters().stream(),
                    whole.standard().signature().parameters().stream(),
                    (own, given) -> requireFit(own, given, whole));
        }
        return this;
    }

    private void requireFit(Signature.Parameter own, Signature.Parameter given, Instance whole) {
        Predicate<Function<Extent.Symbol, Long>> misfits = sizes -> {
            TensorType needed = own.type().at(sizes);
            TensorType stated = given.type().at(sizes);
            return definition.isLaunched() ? needed.bytes() > stated.bytes() : !needed.equals(stated);
        };
        // The two types' symbols have different bounds, so only their text can be equal.
        if (!own.type().toString().equals(given.type().toString())
                && Counterexample.refute(sizes().stream(), misfits).isPresent()) {
            throw ErrorCollector.error(
                    definition.span(own.name()),
                    "tuned values may not change the size of `%s` within a range".formatted(own.name()),
                    "note: for %s, with %s, it is %s"
                            .formatted(whole.shape.box(), Shape.describe(whole.standard.values), given.type()),
                    "note: for %s, with %s, it is %s"
                            .formatted(shape.box(), Shape.describe(standard.values), own.type()),
                    definition.isLaunched()
                            ? "give it a `shape` that is large enough for every tuned value"
                            : "give those values ranges of their own");
        }
    }

    private record Default(SequencedMap<String, Scalar> values, Variants programs) {}

    /** The source's values where {@code tune} lacks them, unless they are placeholders that give no program. */
    private Optional<Default> unlistedDefault(SequencedMap<String, Scalar> first) {
        try {
            return space.asInSource(shape)
                    .filter(values -> !values.equals(first))
                    .map(this::build);
        } catch (CompileException _) {
            return Optional.empty();
        }
    }

    private Default build(SequencedMap<String, Scalar> values) {
        Bindings bindings = space.bindings(shape, values);
        return new Default(values, inKernel(() -> definition.variants(bindings, launching, checking)));
    }

    /** One of its stages, as a kernel of its own whose shape only describes it. */
    public Instance stage(String name, Shape sizes, Graph graph) {
        Kernel bare = Kernel.bare(new OutlinedDefinition(kernel.definition(), name, graph));
        return new Instance(bare, sizes, bare.space(), bare.launching(), bare.checking(), true);
    }

    public Kernel kernel() {
        return kernel;
    }

    public Shape shape() {
        return shape;
    }

    /**
     * The combinations of {@code tune} that meet {@code constraints}, or the first of too many to list. There is always
     * one, and the default leads if it is among them.
     */
    public List<SequencedMap<String, Scalar>> variants() {
        return combinations.listed();
    }

    /** All those combinations, as a search takes them. */
    public VariantSet variantSet() {
        return combinations.variants();
    }

    /** One of those combinations, from the text of its values. */
    public SequencedMap<String, Scalar> variant(Map<String, String> texts) {
        return combinations.parse(texts);
    }

    /** The default configuration's program: the source's values, and otherwise the first listed. */
    public Program standard() {
        return standard.programs.standard();
    }

    public Program program(Map<String, Scalar> variant) {
        if (variant.equals(standard.values)) {
            return standard();
        }
        space.requireDefined(shape, variant);
        Program program = inKernel(() -> standard.programs.with(space.bindings(shape, variant)));
        requireMeasurable(program);
        return program;
    }

    /** The programs' signature, with the windows through which the reference sees their buffers. */
    public Signature signature() {
        return reference.get().map(ReferenceFunction.Bound::signature).orElseGet(standard()::signature);
    }

    /** The {@code reference} function, or else the default configuration. */
    public Oracle oracle(Device device) {
        return reference
                .get()
                .<Oracle>map(bound -> standard().reference(bound.graph(), bound.arguments(), device))
                .orElseGet(() -> standard().ownOracle(device));
    }

    /** What it computes, as a tensor function. Empty for an Ave kernel with no {@code reference}. */
    public Optional<Graph> graph() {
        return standard() instanceof TensorProgram(Graph own)
                ? Optional.of(own)
                : reference.get().map(ReferenceFunction.Bound::graph);
    }

    /** One for each input. Made anew on each call, since they can be large. */
    public List<Contents> contents() {

        return ErrorCollector.mapAll(
                standard().signature().having(Role::isInput),
                input -> source(input).contents(input.type()));
    }

    private InputSource source(Signature.Parameter input) {
        return checking.buffers().getOrDefault(input.name(), InputSource.SEEDED);
    }

    /** What the inputs are tested on, given their contents. */
    public Domains domains(List<Contents> contents) {
        List<Integer> arguments = reference
                .get()
                .map(ReferenceFunction.Bound::arguments)
                .orElseGet(() -> IntStream.range(0, contents.size()).boxed().toList());
        return new Domains(
                (kernel.name() + " " + shape).strip(),
                signature(),
                contents,
                reference.get().map(ReferenceFunction.Bound::graph).or(this::graph),
                arguments,
                standard().form());
    }

    /**
     * The exported function's arguments by name: sizes that are no parameters, the parameters in source order, and then
     * any results. Tuned, fixed and computed values have none.
     *
     * @param served its shape, or a part of its range
     */
    public List<Map.Entry<String, Library.Argument>> exportedArguments(Shape served) {
        Map<String, Scalar> sizes = new LinkedHashMap<>(shape.scalars());
        sizes.putAll(standard.programs.pinned());
        Map<String, Optional<ElementType>> declared = new LinkedHashMap<>();
        kernel.header().parameters().forEach(parameter -> declared.put(parameter.name(), parameter.element()));
        List<Signature.Parameter> parameters = standard().signature().parameters();
        List<Map.Entry<String, Library.Argument>> arguments = new ArrayList<>();
        int next = 0;
        for (String name : Iterables.concat(Sets.difference(sizes.keySet(), declared.keySet()), declared.keySet())) {
            if (sizes.get(name) instanceof Scalar.Int(long size)) {
                ElementType type = kernel.definition().constants().contains(name)
                        ? ElementType.I64
                        : declared.getOrDefault(name, Optional.empty()).orElse(ElementType.I64);
                arguments.add(Map.entry(
                        name,
                        shape.ranged().contains(name)
                                ? new Library.Argument.Range(served.symbol(name), type)
                                : new Library.Argument.Size(size, type)));
            } else if (!space.gives(name) && !kernel.definition().constants().contains(name)) {
                arguments.add(Map.entry(name, new Library.Argument.Parameter(next++)));
            }
        }
        for (; next < parameters.size() - sizes().size(); next++) {
            arguments.add(Map.entry(parameters.get(next).name(), new Library.Argument.Parameter(next)));
        }
        return arguments;
    }

    public List<Map.Entry<String, Library.Argument>> exportedArguments() {
        return exportedArguments(shape);
    }

    public Problem.Tolerance tolerance() {
        return checking.tolerance();
    }

    private <T> T inKernel(Supplier<T> step) {
        try {
            return step.get();
        } catch (CompileException failure) {
            throw kernel.name().equals(kernel.header().name())
                    ? failure
                    : ErrorCollector.withNote(failure, "in the kernel `" + kernel.name() + "`");
        }
    }

    private void requireMeasurable(Program program) {
        if (tuned) {
            kernel.definition().requireMeasurable(program);
        }
    }

    private Optional<ReferenceFunction.Bound> bindReference() {
        Bindings bindings = space.bindings(shape, standard.values);
        Function<String, Optional<Scalar>> constants = name ->
                Optional.ofNullable(standard.programs.pinned().get(name)).or(() -> bindings.find(name));
        return checking.reference().map(named -> named.bind(kernel.definition(), standard(), constants));
    }
}
