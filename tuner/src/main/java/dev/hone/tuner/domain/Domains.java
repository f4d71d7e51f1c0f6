package dev.hone.tuner.domain;

import com.google.common.base.Suppliers;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.emulation.Emulation;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.model.Contents;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.HoneException;
import dev.hone.model.Rewrite;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.Unread;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Works out what a problem's inputs are tested on, from its reference and its kernel. */
public final class Domains {
    /** How far past a clamp an integer goes, beyond the width of its range. It is more than 16 bits hold. */
    private static final double FAR = 70_000;

    private final Signature signature;
    private final List<Signature.Parameter> inputs;
    private final List<Contents> contents;
    private final Optional<Graph> reference;
    private final List<Integer> arguments;
    private final Map<Integer, Bounds> positions = new HashMap<>();
    private final Map<Integer, Double> weights;
    private final List<Domain> domains;
    private final Supplier<Map<Integer, BitSet>> unusedByReference;

    /**
     * Throws a {@link HoneException} if an integer is a position, and nothing says which values it may take.
     *
     * @param reference empty where a SIMT kernel is its own
     * @param arguments the inputs that reach the reference, in the order of its parameters
     * @param kernel the default configuration
     */
    public Domains(
            String name,
            Signature signature,
            List<Contents> contents,
            Optional<Graph> reference,
            List<Integer> arguments,
            KernelForm kernel) {
        this.signature = signature;
        this.contents = contents;
        this.reference = reference;
        this.arguments = arguments;
        inputs = signature.having(Role::isInput);
        unusedByReference = Suppliers.memoize(() ->
                reference.map(graph -> UnusedElements.of(graph, arguments)).orElse(Map.of()));
        BitSet free = new BitSet();
        arguments.stream().filter(this::isFree).forEach(free::set);
        Flow flow = reference.map(graph -> GraphFlow.of(graph, arguments)).orElseGet(() -> flow(kernel));
        Positions uses = solve(name, flow, free, Positions::isPosition);
        Thresholds thresholds = new Thresholds(flow);
        if (!free.isEmpty() && reference.isPresent()) {
            // A count that is only a number to the reference must not keep the kernel in a loop for hours.
            solve(name, flow(kernel), free, Positions::boundsLoop);
        }
        weights = reference.map(graph -> Weights.of(graph, arguments)).orElse(Map.of());
        domains = IntStream.range(0, inputs.size())
                .mapToObj(input -> domain(input, thresholds, uses))
                .toList();
    }

    /** One for each input. */
    public List<Domain> all() {
        return domains;
    }

    /** Of a program with the problem's signature. Empty if it is the reference. */
    public Optional<Rewrite> rewrite(String key, String label, KernelForm program) {
        if (program instanceof KernelForm.Tensor(Graph graph)
                && reference.filter(graph::equals).isPresent()) {
            return Optional.empty();
        }
        Flow flow = flow(program);
        flow.propagate(input -> Bounds.of(inputs.get(input).type().element()));
        Thresholds thresholds = new Thresholds(flow);
        List<Unread> unread = new ArrayList<>();
        if (program instanceof KernelForm.Tensor(Graph graph)) {
            UnusedElements.of(graph, everyInput()).forEach((input, elements) -> {
                elements.andNot(unusedByReference.get().getOrDefault(input, new BitSet()));
                if (!elements.isEmpty() && arguments.contains(input)) {
                    unread.add(Unread.of(input, elements));
                }
            });
        }
        List<List<Double>> values = everyInput().stream()
                .map(input -> values(input, thresholds.all(input))
                        .filter(_ -> arguments.contains(input))
                        .toList())
                .toList();
        return Optional.of(new Rewrite(key, label, flow.coarse, values, List.copyOf(unread)));
    }

    /** Whether any input decides a branch, a loop or an address of a kernel whose intrinsics are emulated. */
    public static boolean isDataDependent(SimtKernel kernel, Signature signature) {
        Flow flow = SimtFlow.of(kernel, signature);
        flow.propagate(_ -> Bounds.ALL);
        return flow.decisions.stream().anyMatch(decision -> !decision.influences.isEmpty());
    }

    private Flow flow(KernelForm program) {
        return switch (program) {
            case KernelForm.Tensor(Graph graph) -> GraphFlow.of(graph, everyInput());
            case KernelForm.Simt(Launch launch) -> SimtFlow.of(Emulation.expand(launch), signature);
        };
    }

    private List<Integer> everyInput() {
        return IntStream.range(0, inputs.size()).boxed().toList();
    }

    /** Whether it is an integer for which the user has given no range. A scalar's test value is none. */
    private boolean isFree(int input) {
        return inputs.get(input).type().element().isInteger()
                && (contents.get(input) instanceof Contents.Seeded
                        || (contents.get(input) instanceof Contents.Given
                                && inputs.get(input).isScalar()));
    }

    /**
     * Takes out of {@code free} the inputs whose values it finds. Those found help to find others, as a length does for a
     * start.
     */
    private Positions solve(String name, Flow flow, BitSet free, BiPredicate<Positions, Integer> matters) {
        Positions first = uses(flow, free);
        boolean jointly = false;
        for (Positions uses = first; ; uses = uses(flow, free)) {
            int before = free.cardinality();
            for (int input :
                    free.stream().filter(each -> matters.test(first, each)).toArray()) {
                Optional<Bounds> bounds = uses.of(input);
                if (bounds.isPresent() && !(jointly && bounds.get().isPoint())) {
                    positions.put(input, bounds.get());
                    free.clear(input);
                }
            }
            if (free.cardinality() == before) {
                break;
            }
            jointly = true;
        }
        List<Integer> lost = free.stream()
                .filter(input -> matters.test(first, input))
                .boxed()
                .toList();
        if (!lost.isEmpty()) {
            throw HoneException.usage(
                    lost.stream().map(input -> advice(name, input, first)).collect(Collectors.joining("\n")));
        }
        return first;
    }

    private Positions uses(Flow flow, BitSet free) {
        flow.propagate(input -> free.get(input) ? Bounds.of(0) : positions.getOrDefault(input, given(input)));
        return new Positions(flow, (BitSet) free.clone());
    }

    private Bounds given(int input) {
        ElementType type = inputs.get(input).type().element();
        return switch (contents.get(input)) {
            case Contents.Range(double low, double high) -> new Bounds(low, type.isFloat() ? high : high - 1);
            case Contents.Given(Tensor tensor)
            when type.isInteger() -> {
                Elements elements = tensor.elements();
                DoubleSummaryStatistics values = LongStream.range(0, elements.count())
                        .mapToDouble(elements::get)
                        .summaryStatistics();
                yield new Bounds(values.getMin(), values.getMax());
            }
            case Contents.Given _, Contents.Seeded _, Contents.Size _ -> Bounds.of(type);
        };
    }

    private String advice(String name, int input, Positions uses) {
        String parameter = inputs.get(input).name();
        return "%s: `%s` %s, and the program does not show which values it may take; %s its entry in hone.toml, where N is the greatest value plus one: %s"
                .formatted(
                        name,
                        parameter,
                        uses.boundsLoop(input) ? "bounds a loop" : "is used as an index",
                        contents.get(input) instanceof Contents.Given
                                ? "put this line in place of its test value in"
                                : "add this line to",
                        new Contents.Range(0, 1).setting(parameter).replace("1]", "N]"));
    }

    private Domain domain(int input, Thresholds thresholds, Positions uses) {
        Bounds bounds = positions.get(input);
        if (bounds == null) {
            return new Domain(
                    Optional.empty(),
                    values(input, thresholds.all(input)).toList(),
                    Optional.ofNullable(weights.get(input)));
        }
        // A value past the positions is valid only where the reference sees to it: a clamp, a guard or a sentinel.
        List<Double> values = new ArrayList<>();
        for (double threshold : thresholds.exact(input)) {
            if (threshold < bounds.high() + 1 && (threshold > bounds.low() - 1 || threshold < 0)) {
                values(input, List.of(threshold)).forEach(values::add);
            }
            if (!uses.boundsLoop(input) && (threshold == bounds.low() - 0.5 || threshold == bounds.high() + 0.5)) {
                values.add(threshold < bounds.low() ? -bounds.span() - FAR : 2 * bounds.high() + FAR);
            }
            // Otherwise a test for equality with the only position would never fail.
            if (bounds.isPoint() && threshold == bounds.low()) {
                values.addAll(List.of(threshold - 1, threshold + 1));
            }
        }
        return new Domain(
                Optional.of(new Contents.Range(bounds.low() + 0.0, bounds.high() + 1)),
                values.stream().distinct().toList(),
                Optional.empty());
    }

    private Stream<Double> values(int input, List<Double> thresholds) {
        return inputs.get(input).type().element().isFloat()
                ? thresholds.stream()
                : thresholds.stream()
                        .flatMap(value -> Stream.of(Math.floor(value), Math.ceil(value) + 0.0))
                        .distinct();
    }
}
