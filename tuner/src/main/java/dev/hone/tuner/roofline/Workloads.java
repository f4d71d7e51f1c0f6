package dev.hone.tuner.roofline;

import dev.hone.codegen.controlflow.KernelEmitter;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.model.ElementType;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import dev.hone.results.Workload;
import dev.hone.tuner.plan.Plan;
import java.util.List;
import java.util.OptionalLong;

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
                plan.instance().graph().map(Workloads::operations).orElse(0.0),
                signature.bytes(),
                floats.equals(List.of(ElementType.F64)));
    }

    static double operations(Graph graph) {
        Graph live = KernelEmitter.prepare(graph);
        return new Workloads(live).count(live.body());
    }

    private double count(Block block) {
        return block.steps().stream().mapToDouble(this::count).sum();
    }

    private double count(Step step) {
        return switch (step) {
            case Step.Define define -> define.operation().cost(define.result().type());
            case Step.Branch branch -> Math.min(count(branch.whenTrue()), count(branch.whenFalse()));
            case Step.Loop loop -> (double) iterations(loop) * count(loop.body());
            case Step.Print _ -> 0;
        };
    }

    private long iterations(Step.Loop loop) {
        OptionalLong start = definitions.index(loop.start(), Long.MAX_VALUE);
        OptionalLong end = definitions.index(loop.end(), Long.MAX_VALUE);
        return start.isPresent() && end.isPresent() ? Math.max(0, end.getAsLong() - start.getAsLong()) : 0;
    }
}
