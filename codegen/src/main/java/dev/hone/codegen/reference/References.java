package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.controlflow.KernelEmitter;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.MatrixArithmetic;
import dev.hone.model.Reference;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Lowers whole graphs through linalg. */
public final class References {
    /** A GPU's host has cores to spare, and far larger problems to judge. */
    private static final int THREADS_BESIDE_GPU = 16;

    private References() {}

    /** The unscheduled kernel, in its own precision. */
    public static EmittedKernel plain(Graph graph) {
        return plain(graph, Precision.NATIVE);
    }

    /** Every value is whole, and has the plainest loops. */
    public static EmittedKernel plain(Graph graph, Precision precision) {
        return KernelEmitter.emit(KernelEmitter.prepare(graph), precision, new LinalgLowering());
    }

    /**
     * What candidates are checked against.
     *
     * @param arguments for each of the graph's parameters, which of the candidates' inputs it takes
     * @param kernel what the candidates are schedules of, which is often the same graph
     * @param gpu where they run, if on one
     */
    public static Reference of(Graph graph, List<Integer> arguments, Graph kernel, Optional<Gpu> gpu) {
        LinalgLowering lowering = new TiledLowering(gpu.isPresent() ? THREADS_BESIDE_GPU : 1);
        Graph prepared = KernelEmitter.prepare(outOfPlace(graph, kernel));
        SlabPlanner.Layout layout = SlabPlanner.plan(prepared);
        Value probe = new Value(Integer.MIN_VALUE, TensorType.of(ElementType.I64));
        List<Graph.Parameter> parameters = new ArrayList<>(prepared.parameters());
        parameters.add(new Graph.Parameter("probe", probe));
        MatrixCores cores = MatrixCores.of(gpu.map(Gpu::matrixArithmetic).orElse(MatrixArithmetic.NEAREST), prepared);
        EmittedKernel wide = KernelEmitter.emit(
                new Graph(parameters, layout.graph().body()),
                Precision.WIDE,
                new SlabLowering(layout, new ProbedLowering(lowering, parameters, probe, cores)));

        List<Step.Define> steps = Stream.of(prepared, KernelEmitter.prepare(kernel))
                .flatMap(each -> each.body().allSteps())
                .filter(Step.Define.class::isInstance)
                .map(Step.Define.class::cast)
                .toList();
        List<Step.Define> rounding = steps.stream().filter(Rounding::rounds).toList();
        Reference.Traits traits = new Reference.Traits(
                steps.stream().allMatch(Rounding::isPolynomial),
                steps.stream().anyMatch(Rounding::isStep),
                steps.stream().anyMatch(Rounding::isTranscendental),
                rounding.stream()
                        .mapToDouble(step -> Rounding.of(step.result().type().element()))
                        .min()
                        .orElse(0),
                rounding.stream().mapToLong(Rounding::terms).max().orElse(1),
                Stream.of(graph, kernel)
                        .flatMap(each -> extrema(each.body(), false))
                        .mapToLong(value -> value.type().count())
                        .min()
                        .orElse(0),
                Math.max(Rounding.degree(graph), Rounding.degree(kernel)));
        EmittedKernel plain = KernelEmitter.emit(layout.graph(), Precision.NATIVE, new SlabLowering(layout, lowering));
        List<String> checks = plain.checks().stream().map(Diagnostic::message).toList();
        return new Reference(wide.code(), plain.code(), arguments, traits, checks);
    }

    /** With a buffer for every result, in the order of the kernel's outputs. */
    private static Graph outOfPlace(Graph graph, Graph kernel) {
        return new Graph(
                graph.parameters().stream()
                        .map(parameter -> new Graph.Parameter(parameter.name(), parameter.value()))
                        .toList(),
                new Block(
                        graph.body().steps(), kernel.inOutputOrder(graph.body().results())));
    }

    /** The results of reductions by maximum or minimum, and of what may be one step of such a search in a loop. */
    private static Stream<Value> extrema(Block block, boolean inLoop) {
        return block.steps().stream()
                .flatMap(step -> step instanceof Step.Define define
                        ? Stream.of(define.result()).filter(_ -> selects(define.operation(), inLoop))
                        : step.blocks().stream().flatMap(inner -> extrema(inner, inLoop || step instanceof Step.Loop)));
    }

    private static boolean selects(Operation operation, boolean inLoop) {
        if (operation instanceof Operation.Reduce reduce) {
            return reduce.function() != ScalarOp.ADD;
        }
        return operation instanceof Operation.ArgReduce
                || (inLoop
                        && operation instanceof Operation.Apply(ScalarOp function, List<Value> _)
                        && (function == ScalarOp.MAX || function == ScalarOp.MIN || function.isComparison()));
    }
}
