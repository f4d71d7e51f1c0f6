package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.Blocks;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.ir.StridedLayout;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A graph cut into stages.
 *
 * <pre>
 * a = x * y
 * b = exp(a)         to   s = for i, j: sum over j of exp(x[i, j] * y[i, j])
 * s = sum(b, axis=1)
 * </pre>
 *
 * @param graph keeps only the steps whose values reach memory
 * @param stages for those of its values that a schedule can compute, in the order of the steps
 */
public record Fusion(Graph graph, SequencedMap<Value, Stage> stages) {
    public static Fusion of(Graph prepared) {
        Cutter cutter = new Cutter(prepared);
        Graph graph = new Graph(prepared.parameters(), cutter.cut(prepared.body()));
        return new Fusion(graph, cutter.stages.reversed());
    }

    /** The multiplications and additions of the matmuls that run exactly once, or 0 if there is one that may not. */
    public double matmulOperations() {
        Set<Value> once = graph.body().steps().stream()
                .flatMap(step -> step.results().stream())
                .collect(Collectors.toSet());
        double operations = 0;
        for (Map.Entry<Value, Stage> entry : stages.entrySet()) {
            if (entry.getValue() instanceof Stage.Matmul matmul) {
                if (!once.contains(entry.getKey())) {
                    return 0;
                }
                operations += 2 * matmul.work();
            }
        }
        return operations;
    }

    /** The values of stages that only other stages of the same block read. */
    public Set<Value> intermediates() {
        Readers readers = new Readers(this);
        return stages.keySet().stream()
                .filter(value -> readers.isPrivateTo(value, stages.keySet()))
                .collect(Collectors.toSet());
    }

    /** With some stages replaced by larger ones, and without the values that have become parts of those. */
    Fusion merging(Map<Value, Stage> merged, Set<Value> absorbed) {
        SequencedMap<Value, Stage> remaining = new LinkedHashMap<>(stages);
        remaining.putAll(merged);
        absorbed.forEach(remaining::remove);
        return new Fusion(new Graph(graph.parameters(), without(graph.body(), absorbed)), remaining);
    }

    private static Block without(Block block, Set<Value> values) {
        return new Block(
                block.steps().stream()
                        .filter(step -> step.results().stream().noneMatch(values::contains))
                        .map(step -> Blocks.rewrite(step, inner -> without(inner, values)))
                        .toList(),
                block.results());
    }

    private static final class Cutter {
        private final ValueDefinitions definitions;
        private final Set<Value> stored;
        private final SequencedMap<Value, Stage> stages = new LinkedHashMap<>();

        Cutter(Graph graph) {
            definitions = new ValueDefinitions(graph);
            stored = StoredValues.of(graph, definitions);
        }

        /** Goes backward, because a stage may find that it needs an earlier value stored. */
        Block cut(Block block) {
            List<Step> kept = new ArrayList<>();
            for (Step step : block.steps().reversed()) {
                if (!(step instanceof Step.Define define)) {
                    kept.add(Blocks.rewrite(step, this::cut));
                } else if (stored.contains(define.result())) {
                    if (StoredValues.isStage(define, definitions)) {
                        stages.put(define.result(), stage(define));
                    }
                    kept.add(step);
                }
            }
            return new Block(List.copyOf(kept.reversed()), block.results());
        }

        private Stage stage(Step.Define step) {
            TensorType type = step.result().type();
            if (step.operation() instanceof Operation.Matmul(Value left, Value right)) {
                int rows = type.rank() - 2;
                Optional<Operation.Patches> patches = definitions
                        .operation(left)
                        .filter(Operation.Patches.class::isInstance)
                        .map(Operation.Patches.class::cast);
                Formula first = patches.isPresent()
                        ? new Formula(List.of(new Formula.Load(patches.get().operand(), StridedLayout.fixed(2))))
                        : reading(left);
                return new Stage.Matmul(
                                type.shape().subList(0, rows),
                                type.size(rows),
                                right.type().size(rows),
                                type.size(rows + 1),
                                first,
                                reading(right),
                                patches,
                                Optional.empty())
                        .stacked();
            }
            if (step.operation() instanceof Operation.Reduce reduce) {
                return reduction(reduce, type);
            }
            TensorType loops = loopsOver(type);
            StridedLayout layout = StridedLayout.rowMajor(loops);
            Formula formula = new FormulaBuilder(definitions, stored, loops.shape()).computing(step.result(), layout);
            return new Stage.Elementwise(LoopNest.collapsed(loops.shape(), formula, layout));
        }

        private Stage reduction(Operation.Reduce reduce, TensorType result) {
            TensorType loops = loopsOver(reduce.operand().type());
            Iterator<Long> kept = StridedLayout.rowMajor(result).strides().iterator();
            List<Long> strides = new ArrayList<>();
            for (int axis = 0; axis < loops.rank(); axis++) {
                strides.add(reduce.reduces(axis) ? 0 : kept.next());
            }
            LoopNest nest = LoopNest.collapsed(loops.shape(), reading(reduce.operand()), new StridedLayout(0, strides));
            return nest.points() == result.count()
                    ? new Stage.Elementwise(nest)
                    : new Stage.Reduction(reduce.function(), nest);
        }

        private Formula reading(Value value) {
            TensorType loops = loopsOver(value.type());
            return new FormulaBuilder(definitions, stored, loops.shape()).reading(value, StridedLayout.rowMajor(loops));
        }

        private static TensorType loopsOver(TensorType type) {
            return type.isScalar() ? TensorType.of(type.element(), 1) : type;
        }
    }
}
