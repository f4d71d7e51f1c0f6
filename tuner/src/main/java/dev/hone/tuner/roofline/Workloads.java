package dev.hone.tuner.roofline;

import dev.hone.codegen.controlflow.KernelEmitter;
import dev.hone.codegen.controlflow.Signatures;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.controlflow.Versions;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import dev.hone.results.Workload;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.program.TensorProgram;
import java.util.List;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/**
 * Counts a kernel's arithmetic, and errs on the low side: a function such as {@code exp} is one operation, a cast is
 * none, a branch is its cheaper arm, and a loop whose bounds are not constant is nothing.
 */
public final class Workloads {
    private final ValueDefinitions definitions;

    private Workloads(Graph graph) {
        definitions = new ValueDefinitions(graph);
    }

    public static Workload of(Plan plan) {
        Signature signature = plan.problem().signature();
        List<ElementType> floats = signature.all().stream()
                .map(TensorType::element)
                .filter(ElementType::isFloat)
                .distinct()
                .toList();
        return new Workload(
                plan.instance().concrete().graph().map(Workloads::operations).orElse(0.0),
                plan.instance().concrete().standard() instanceof TensorProgram(Graph graph)
                        ? bytes(graph)
                        : signature.bytes(),
                floats.equals(List.of(ElementType.F64)));
    }

    static double operations(Graph graph) {
        Graph live = KernelEmitter.prepare(graph);
        return new Workloads(live)
                .count(live.body(), step -> step.operation().cost(step.result().type()));
    }

    /**
     * Each buffer counts once. Of one that is updated in place, only the parts that are read count, or those that are assigned if they are more.
     * Of a table that only {@code gather} reads, the rows that it takes count.
     */
    static long bytes(Graph graph) {
        Workloads workloads = new Workloads(graph);
        long bytes = Signatures.of(graph).bytes();
        for (Graph.Parameter parameter : graph.inPlace()) {
            Set<Value> versions = Versions.of(parameter.value(), graph.body());
            if (versions.contains(graph.body().results().get(parameter.result().orElseThrow()))) {
                double touched = Math.max(
                        workloads.count(graph.body(), step -> read(step, versions)),
                        workloads.count(graph.body(), step -> assigned(step, versions)));
                bytes -= (long) Math.max(0, (double) parameter.value().type().bytes() - touched);
            }
        }
        for (Graph.Parameter parameter : graph.parameters()) {
            Value table = parameter.value();
            if (parameter.result().isEmpty() && isOnlyGathered(table, graph.body())) {
                double taken = workloads.count(graph.body(), step -> read(step, Set.of(table)));
                bytes -= (long) Math.max(0, (double) table.type().bytes() - taken);
            }
        }
        return bytes;
    }

    private static boolean isOnlyGathered(Value table, Block body) {
        List<Step> readers =
                body.allSteps().filter(step -> step.operands().contains(table)).toList();
        return !readers.isEmpty()
                && readers.stream()
                        .allMatch(step -> step instanceof Step.Define define
                                && define.operation() instanceof Operation.Gather gather
                                && !gather.indices().equals(table));
    }

    private static double read(Step.Define step, Set<Value> versions) {
        if (versions.contains(step.result())) {
            return 0;
        }
        double result = (double) step.result().type().bytes();
        return step.operands().stream()
                .filter(versions::contains)
                .mapToDouble(operand -> Math.min(
                        (double) operand.type().bytes(),
                        step.operation() instanceof Operation.Movement ? result : Double.MAX_VALUE))
                .max()
                .orElse(0);
    }

    private static double assigned(Step.Define step, Set<Value> versions) {
        return step.operation() instanceof Operation.Insert insert && versions.contains(step.result())
                ? (double) insert.part().type().bytes()
                : 0;
    }

    private double count(Block block, ToDoubleFunction<Step.Define> measure) {
        return block.steps().stream().mapToDouble(step -> count(step, measure)).sum();
    }

    private double count(Step step, ToDoubleFunction<Step.Define> measure) {
        return switch (step) {
            case Step.Define define -> measure.applyAsDouble(define);
            case Step.Branch branch -> Math.min(count(branch.whenTrue(), measure), count(branch.whenFalse(), measure));
            case Step.Loop loop -> (double) iterations(loop) * count(loop.body(), measure);
            case Step.Print _, Step.Check _ -> 0;
        };
    }

    private long iterations(Step.Loop loop) {
        return definitions.iterations(loop).map(Extent::typical).orElse(0L);
    }
}
