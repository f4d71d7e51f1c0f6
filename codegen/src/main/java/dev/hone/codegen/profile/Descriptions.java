package dev.hone.codegen.profile;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.hone.frontend.graph.InlinedCall;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Describes a stage by its operations, in the source's words. A function of the user's that lies wholly in the stage is
 * one operation, unless it holds a matmul.  One that the stage is a part of is named at the end. So is a builtin
 * of several reductions, such as {@code softmax}.
 *
 * <pre>
 * matmul 128x384x1536 + add + gelu          sum of each row in layer_norm
 * </pre>
 */
final class Descriptions {
    private static final int MAX_NAMES = 4;

    /** The builtins whose names say nothing of which elements they combine. */
    private static final Set<String> PLAIN_REDUCTIONS = Set.of("sum", "mean", "max", "min");

    /** In the order in which they are kept when there are too many. */
    private enum Weight {
        MAJOR,
        COSTLY,
        CHEAP,
        /** Named only in a stage that has nothing else. */
        MOVEMENT
    }

    /** How many steps that are more than movements each call has, with those of the calls inside it. */
    private final Multiset<InlinedCall> sizes = HashMultiset.create();

    private final Set<InlinedCall> withMatmuls = new HashSet<>();

    private final Multiset<InlinedCall> reductions = HashMultiset.create();

    Descriptions(Collection<Step.Define> function) {
        function.stream()
                .filter(step -> step.operation() instanceof Operation.Reduce)
                .forEach(step -> step.call().ifPresent(reductions::add));
        for (Step.Define step : function) {
            if (!isMovement(step)) {
                sizes.addAll(helpers(step));
            }
            if (step.operation() instanceof Operation.Matmul) {
                withMatmuls.addAll(helpers(step));
            }
        }
    }

    /** Of one step or more, in the order in which they run. */
    String of(List<Step.Define> all) {
        List<Step.Define> working =
                all.stream().distinct().filter(step -> !isMovement(step)).toList();
        List<Step.Define> steps = working.isEmpty() ? all : working;
        Multiset<InlinedCall> held = HashMultiset.create();
        working.forEach(step -> held.addAll(helpers(step)));
        Multiset<String> matmuls = working.stream()
                .filter(step -> step.operation() instanceof Operation.Matmul)
                .map(this::name)
                .collect(toCollection(HashMultiset::create));
        Map<String, Weight> names = new LinkedHashMap<>();
        // A matmul says where its stage is, whatever is folded in from around it.
        Predicate<Step.Define> places = step -> matmuls.isEmpty() || step.operation() instanceof Operation.Matmul;
        List<InlinedCall> shared =
                helpers(steps.stream().filter(places).findFirst().orElseThrow());
        for (Step.Define step : steps) {
            List<InlinedCall> helpers = helpers(step);
            Optional<InlinedCall> whole = helpers.stream()
                    .filter(call ->
                            held.contains(call) && held.count(call) == sizes.count(call) && !withMatmuls.contains(call))
                    .findFirst();
            names.merge(
                    whole.map(InlinedCall::function).orElseGet(() -> counted(name(step), matmuls)),
                    whole.isPresent() ? Weight.MAJOR : weight(step),
                    (one, other) -> one.compareTo(other) < 0 ? one : other);
            List<InlinedCall> around =
                    helpers.subList(0, whole.map(helpers::indexOf).orElse(helpers.size()));
            if (places.test(step)) {
                shared = shared.stream().filter(around::contains).toList();
            }
        }
        // The division of a mean has the builtin's bare name, and its sum has the extent too.
        if (names.keySet().stream().anyMatch(name -> name.startsWith("mean "))) {
            names.remove("mean");
        }
        return shortened(names)
                + (shared.isEmpty() ? "" : " in " + shared.getLast().function());
    }

    /** Row tiles may join several layers. */
    private static String counted(String name, Multiset<String> matmuls) {
        return matmuls.count(name) > 1 ? matmuls.count(name) + " times " + name : name;
    }

    /** Of a long list, the cheap operations are only counted. */
    private static String shortened(Map<String, Weight> names) {
        if (names.size() <= MAX_NAMES) {
            return String.join(" + ", names.keySet());
        }
        boolean allCheap = Set.copyOf(names.values()).equals(Set.of(Weight.CHEAP));
        List<String> kept = names.entrySet().stream()
                .filter(name -> allCheap || name.getValue() != Weight.CHEAP)
                .sorted(Map.Entry.comparingByValue())
                .limit(MAX_NAMES)
                .map(Map.Entry::getKey)
                .toList();
        int more = names.size() - kept.size();
        return names.keySet().stream().filter(kept::contains).collect(joining(" + ")) + " + " + more + " more";
    }

    private boolean isOneOperation(InlinedCall call) {
        return call.isBuiltin() && reductions.count(call) < 2;
    }

    /** The calls of several operations that a step is in, the outermost first. */
    private List<InlinedCall> helpers(Step.Define step) {
        return step.call().stream()
                .flatMap(call -> call.chain().stream())
                .filter(call -> !isOneOperation(call))
                .toList();
    }

    static boolean isMovement(Step.Define step) {
        return weight(step) == Weight.MOVEMENT;
    }

    private static Weight weight(Step.Define step) {
        return switch (step.operation()) {
            case Operation.Apply apply when apply.function() == ScalarOp.CAST -> Weight.MOVEMENT;

            case Operation.Apply apply -> apply.function().isCostly() ? Weight.COSTLY : Weight.CHEAP;
            case Operation.Constant _,
                    Operation.Iota _,
                    Operation.ExtentValue _,
                    Operation.Splat _,
                    Operation.Reshape _,
                    Operation.View _,
                    Operation.Slice _,
                    Operation.Extract _ -> Weight.MOVEMENT;
            default -> Weight.MAJOR;
        };
    }

    private String name(Step.Define step) {
        Optional<String> builtin = step.call().filter(this::isOneOperation).map(InlinedCall::function);
        return switch (step.operation()) {
            case Operation.Matmul matmul ->
                Stream.concat(
                                matmul.left().type().extents().stream(),
                                Stream.of(matmul.right().type().extents().getLast()))
                        .map(Extent::toString)
                        .map(size -> size.contains(" ") ? "(" + size + ")" : size)
                        .collect(joining("x", builtin.orElse("matmul") + " ", ""));
            case Operation.Reduce reduce
            when builtin.stream().allMatch(PLAIN_REDUCTIONS::contains) ->
                builtin.orElse(reduce.function() == ScalarOp.ADD ? "sum" : word(reduce.function())) + extent(reduce);
            case Operation.Apply apply -> builtin.orElseGet(() -> word(apply.function()));
            case Operation.Insert _ -> builtin.orElse("assignment");
            case Operation.Extract _ -> builtin.orElse("indexing");
            case Operation.Constant _, Operation.Splat _ -> builtin.orElse("fill");
            case Operation.Concat _ -> builtin.orElse("tensor literal");
            default -> builtin.orElse("copy");
        };
    }

    private static String word(ScalarOp function) {
        return function.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    private static String extent(Operation.Reduce reduce) {
        int rank = reduce.operand().type().rank();
        if (reduce.axis().isEmpty() || rank == 1) {
            return " of all";
        }
        int axis = reduce.axis().getAsInt();
        return axis == rank - 1 ? " of each row" : rank == 2 ? " of each column" : " along axis " + axis;
    }
}
