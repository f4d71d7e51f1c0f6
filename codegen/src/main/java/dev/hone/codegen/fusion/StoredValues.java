package dev.hone.codegen.fusion;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import dev.hone.codegen.controlflow.IndexCheck;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Span;
import dev.hone.model.Scalar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the values that must reach memory, and those that would cost more to compute again than to store. */
final class StoredValues {
    /** A value of at most this cost is computed anew in each stage that reads it. */
    private static final int CHEAP = 3;

    /** The longest chain of views that is followed back to its tensor. */
    private static final int MAX_VIEWS = 16;

    private final ValueDefinitions definitions;

    private final Set<Value> stored = new HashSet<>();

    private StoredValues(ValueDefinitions definitions) {
        this.definitions = definitions;
    }

    static Set<Value> of(Graph graph, ValueDefinitions definitions) {
        StoredValues search = new StoredValues(definitions);
        search.visit(graph.body());
        return search.stored;
    }

    /** Whether a step can be part of a formula. */
    static boolean folds(Step.Define step, ValueDefinitions definitions) {
        return switch (step.operation()) {
            case Operation.Constant(List<Scalar> elements) -> elements.size() == 1;
            case Operation.Reduce _,
                    Operation.AlongAxis _,
                    Operation.Matmul _,
                    Operation.Concat _,
                    Operation.Insert _ -> false;
            case Operation.Iota _,
                    Operation.ExtentValue _,
                    Operation.Apply _,
                    Operation.Splat _,
                    Operation.Reshape _,
                    Operation.View _,
                    Operation.Slice _,
                    Operation.Gather _,
                    Operation.Extract _ -> !definitions.checksDivisor(step);
        };
    }

    /** All steps are, but for a table of constants and an integer division that may be by zero. */
    static boolean isStage(Step.Define step, ValueDefinitions definitions) {
        return step.operation() instanceof Operation.Constant
                ? folds(step, definitions)
                : !definitions.checksDivisor(step);
    }

    /** A step's operands, without its indices. A stage finds for itself what those need in memory. */
    private static List<Value> data(Step step) {
        return switch (step instanceof Step.Define define ? define.operation() : null) {
            case Operation.Slice _, Operation.Gather _, Operation.Extract _ ->
                step.operands().subList(0, 1);
            case Operation.Insert insert -> List.of(insert.target(), insert.part());
            case null, default -> step.operands();
        };
    }

    /** The values whose buffers a step, or one inside it, would take over if nothing read them later. */
    static List<Value> updatedBy(Step step) {
        return withNested(step)
                .flatMap(each -> switch (each) {
                    case Step.Define(Value _, Operation.Insert insert, Span _, var _) -> Stream.of(insert.target());
                    case Step.Loop loop -> loop.initial().stream();
                    default -> Stream.empty();
                })
                .toList();
    }

    private static Stream<Step> withNested(Step step) {
        return Stream.concat(Stream.of(step), step.blocks().stream().flatMap(Block::allSteps));
    }

    private static Set<Value> updatedIn(Block block) {
        return block.steps().stream().flatMap(step -> updatedBy(step).stream()).collect(Collectors.toSet());
    }

    /**
     * Stores what is computed from a tensor before its update and read at or after it. A formula that read the old tensor
     * that late would make the update copy it whole.
     */
    private void storeAcrossUpdates(Block block) {
        Set<Value> pending = updatedIn(block);
        SetMultimap<Value, Value> computedFrom = HashMultimap.create();
        for (Step step : block.steps()) {
            updatedBy(step).forEach(pending::remove);
            for (Value operand :
                    withNested(step).flatMap(each -> each.operands().stream()).toList()) {
                if (!pending.containsAll(computedFrom.get(operand))) {
                    stored.add(operand);
                    computedFrom.removeAll(operand);
                }
                if (step instanceof Step.Define define && (folds(define, definitions) || isConcat(step))) {
                    computedFrom.putAll(
                            define.result(), pending.contains(operand) ? Set.of(operand) : computedFrom.get(operand));
                }
            }
        }
    }

    private void visit(Block block) {
        stored.addAll(block.results());
        storeAcrossUpdates(block);
        Map<Value, Integer> costs = costs(block);
        Map<Value, Set<Value>> readers = new HashMap<>();
        Set<Value> repeated = new HashSet<>();
        Multiset<Value> uses = HashMultiset.create();
        Set<Value> parts = new HashSet<>();
        for (Step step : block.steps().reversed()) {
            if (!(step instanceof Step.Define define) || !isStage(define, definitions)) {
                stored.addAll(step.results());
                stored.addAll(step.operands());
                step.blocks().forEach(this::visitNested);
                continue;
            }
            stored.addAll(updatedBy(define));
            Value value = define.result();
            Set<Value> stages = readers.getOrDefault(value, Set.of());
            int cost = costs.getOrDefault(value, 0);
            // A concatenation that only another one reads is written straight into that one.
            boolean nested = isConcat(step) && uses.count(value) == 1 && parts.contains(value);
            if ((!folds(define, definitions) && !nested)
                    || (cost > CHEAP && stages.size() > 1)
                    || (cost > 0 && repeated.contains(value))) {
                stored.add(value);
            }
            boolean ownStage = nested || stored.contains(value);
            uses.addAll(define.operands());
            if (isConcat(step)) {
                parts.addAll(define.operands());
            }
            // A stage shares no work between two orders of one value, so each counts as a reader.
            Set<Value> through = ownStage || reorders(define) ? Set.of(value) : stages;
            for (Value operand : data(define)) {
                readers.computeIfAbsent(operand, _ -> new HashSet<>()).addAll(through);
                boolean reread = repeats(define, costs.getOrDefault(operand, 0))
                        && !(define.operation() instanceof Operation.Matmul
                                && Dequantization.gives(operand, definitions));
                if (reread || (!ownStage && repeated.contains(value))) {
                    repeated.add(operand);
                }
            }
        }
    }

    private static boolean isConcat(Step step) {
        return step instanceof Step.Define define && define.operation() instanceof Operation.Concat;
    }

    /** Whether a step takes as many elements as its source has, as a transpose does. */
    private static boolean reorders(Step.Define step) {
        return (step.operation() instanceof Operation.View || step.operation() instanceof Operation.Gather)
                && step.result()
                        .type()
                        .elements()
                        .equals(step.operands().getFirst().type().elements());
    }

    /** Whether an operation reads each element of an operand too often to compute it every time. */
    private static boolean repeats(Step.Define step, int operandCost) {
        return switch (step.operation()) {
            case Operation.View view ->
                view.isWindow()
                        || !step.result()
                                .type()
                                .elements()
                                .isAtMost(view.operand().type().elements());
            case Operation.Gather gather ->
                step.result().type().elements().typical()
                        > gather.source().type().elements().typical();
            case Operation.Splat _ -> true;
            case Operation.Matmul _ -> operandCost > CHEAP;
            default -> false;
        };
    }

    /** What a block reads from outside is computed before it, and not once in each iteration. */
    private void visitNested(Block block) {
        Set<Value> own = block.defined();
        for (Step step : block.steps()) {
            boolean selects =
                    step instanceof Step.Define define && !IndexCheck.of(define).isEmpty();
            data(step).stream()
                    .filter(operand ->
                            !own.contains(operand) && !definitions.isInvariant(operand) && !isInPlace(operand, selects))
                    .forEach(stored::add);
        }
        visit(block);
    }

    /**
     * Whether a value is a part of a tensor that is in memory anyway.
     *
     * @param selected whether only some of it is read at a time, so that a transposed copy would not pay
     */
    private boolean isInPlace(Value value, boolean selected) {
        Value source = value;
        for (int depth = 0; depth < MAX_VIEWS; depth++) {
            Step.Define step = definitions.step(source).orElse(null);
            if (step == null || !folds(step, definitions)) {
                return true;
            }
            boolean moves = switch (step.operation()) {
                case Operation.Reshape _, Operation.Slice _, Operation.Extract _ -> true;
                case Operation.View view -> selected && !view.isWindow();
                default -> false;
            };
            if (!moves) {
                return false;
            }
            source = step.operands().getFirst();
        }
        return false;
    }

    /** How often the slices of each value hold one of its elements, on average. */
    private static Map<Value, Double> timesSliced(Block block) {
        Map<Value, Double> times = new HashMap<>();
        for (Step step : block.steps()) {
            if (step instanceof Step.Define define && define.operation() instanceof Operation.Slice slice) {
                times.merge(
                        slice.source(),
                        (double) define.result().type().elements().typical()
                                / (double) slice.source().type().elements().typical(),
                        Double::sum);
            }
        }
        return times;
    }

    /**
     * For each value, the arithmetic of one element with all that feeds it folded in, counted up to just past cheap.
     * One whose slices overlap so much that computing it for each is not cheap is stored instead.
     */
    private Map<Value, Integer> costs(Block block) {
        Map<Value, Double> sliced = timesSliced(block);
        Map<Value, Integer> costs = new HashMap<>();
        for (Step step : block.steps()) {
            if (step instanceof Step.Define define && folds(define, definitions)) {
                int own = switch (define.operation()) {
                    // LLVM computes it, as it does the scale of attention.
                    case Operation.Apply apply
                    when isOfConstants(apply) || definitions.isInvariant(define.result()) -> 0;
                    case Operation.Apply apply -> apply.function().isCostly() ? CHEAP + 1 : 1;
                    // Single elements are loaded one by one.
                    case Operation.Gather gather
                    when gather.merged().getLast().is(1)
                            && !gather.indices().type().elements().is(1) -> CHEAP + 1;
                    default -> 0;
                };
                // A broadcast's operand is stored unless it is free.
                int inherited = repeats(define, 0)
                        ? 0
                        : data(define).stream()
                                .distinct()
                                .mapToInt(operand -> costs.getOrDefault(operand, 0))
                                .sum();
                int cost = Math.min(own + inherited, CHEAP + 1);
                if (cost > 1 && cost * (sliced.getOrDefault(define.result(), 0.0) - 1) > CHEAP) {
                    stored.add(define.result());
                } else {
                    costs.put(define.result(), cost);
                }
            }
        }
        return costs;
    }

    private boolean isOfConstants(Operation.Apply apply) {
        return apply.function().accuracy() == ScalarOp.Accuracy.ALGEBRAIC
                && apply.operands().stream()
                        .allMatch(operand -> definitions.uniform(operand).isPresent());
    }
}
