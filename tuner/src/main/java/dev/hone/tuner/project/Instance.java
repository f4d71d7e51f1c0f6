package dev.hone.tuner.project;

import com.google.common.base.Suppliers;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.Contents;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SequencedMap;
import java.util.function.Supplier;

/** One kernel at one shape. */
public final class Instance {
    private final Kernel kernel;
    private final Shape shape;
    private final TunedValues space;
    private final Checking checking;
    private final boolean tuned;
    private final List<SequencedMap<String, Scalar>> variants;
    private final Graph defaultGraph;
    private final Supplier<ReferenceFunction.Bound> reference = Suppliers.memoize(this::bindReference);

    Instance(Kernel kernel, Shape shape, TunedValues space, Checking checking, boolean tuned) {
        this.kernel = kernel;
        this.shape = shape;
        this.space = space;
        this.checking = checking;
        this.tuned = tuned;
        this.variants = space.variants(shape);
        this.defaultGraph = specialize(variants.getFirst());
    }

    public Kernel kernel() {
        return kernel;
    }

    public Shape shape() {
        return shape;
    }

    /** The combinations of {@code tune} that meet {@code constraints}. There is always a first, the default. */
    public List<SequencedMap<String, Scalar>> variants() {
        return variants;
    }

    public Graph graph(Map<String, Scalar> variant) {
        if (variant.equals(variants.getFirst())) {
            return defaultGraph;
        }
        Graph graph = specialize(variant);
        if (!signature(graph).equals(signature(defaultGraph))) {
            throw Problems.error(
                    kernel.header().span(),
                    "tuned values may not change the types of `" + kernel.name() + "`",
                    "note: with " + Shape.describe(variants.getFirst()) + " it is " + signature(defaultGraph),
                    "note: with " + Shape.describe(variant) + " it is " + signature(graph),
                    "a constexpr that sizes an input or a result belongs in `shapes`");
        }
        return graph;
    }

    /** The {@code reference} function's graph, or else the default variant's. */
    public Graph reference() {
        return reference.get().graph();
    }

    /** For each parameter of {@link #reference}, the index of the kernel's parameter that feeds it. */
    public List<Integer> referenceArguments() {
        return reference.get().arguments();
    }

    /** One for each parameter of the kernel's graph. Made anew on each call, since they can be large. */
    public List<Contents> contents() {
        Problems problems = new Problems();
        List<Contents> contents = defaultGraph.parameters().stream()
                .flatMap(parameter -> problems
                        .attempt(() -> checking.buffers()
                                .getOrDefault(parameter.name(), InputSource.SEEDED)
                                .contents(parameter.value().type()))
                        .stream())
                .toList();
        problems.throwIfAny();
        return contents;
    }

    public OptionalDouble rtol() {
        return checking.rtol();
    }

    public OptionalDouble atol() {
        return checking.atol();
    }

    private Graph specialize(Map<String, Scalar> variant) {
        Map<String, Scalar> bindings = space.bindings(shape, variant);
        Graph graph;
        try {
            graph = kernel.definition().specialize(bindings);
        } catch (CompileException failure) {
            throw kernel.name().equals(kernel.header().name())
                    ? failure
                    : Problems.withNote(failure, "in the kernel `" + kernel.name() + "`");
        }
        if (tuned) {
            kernel.definition().requireMeasurable(graph);
        }
        return graph;
    }

    private ReferenceFunction.Bound bindReference() {
        return checking.reference()
                .map(named -> named.bind(kernel.definition(), defaultGraph, space.bindings(shape, variants.getFirst())))
                .orElseGet(() -> ReferenceFunction.Bound.itself(defaultGraph));
    }

    private static String signature(Graph graph) {
        List<String> parameters = graph.parameters().stream()
                .map(each -> each.value().type().toString())
                .toList();
        List<String> results = graph.body().results().stream()
                .map(each -> each.type().toString())
                .toList();
        return "(" + String.join(", ", parameters) + ") -> " + String.join(", ", results);
    }
}
