package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Conversions;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The wide reference, which on request disturbs each result by somewhat more than the kernel's own precision would.
 * How far the outputs then move shows how much error a sound candidate may have, element by element, and which
 * comparisons and casts rounding can decide.
 */
final class ProbedLowering extends LinalgLowering {
    /** The disturbance of one function, in roundings. It leaves room for an approximation that is a few ULP off. */
    private static final double FUNCTION_ROUNDINGS = 16;

    private final Lowering exact;
    private final Value probe;
    private final MatrixCores cores;
    private int disturbed;

    /** By the id of each value so far, the greatest relative disturbance of a step that leads to it. */
    private final Map<Integer, Double> noiseLevels = new HashMap<>();

    ProbedLowering(Lowering exact, List<Graph.Parameter> parameters, Value probe, MatrixCores cores) {
        parameters.forEach(parameter -> noiseLevels.put(parameter.value().id(), 0.0));
        this.exact = exact;
        this.probe = probe;
        this.cores = cores;
    }

    @Override
    public void compute(KernelFrame frame, Step.Define step, Buffer output) {
        computeSlab(frame, step, output, frame.ir().constant(0));
    }

    @Override
    void computeSlab(KernelFrame frame, Step.Define step, Buffer output, Ssa slab) {
        exact.compute(frame, step, output);
        double level = noiseLevel(step);
        noiseLevels.put(step.result().id(), level);
        if (!Rounding.rounds(step) && !(Rounding.searchesFloats(step) && level > 0)) {
            return;
        }
        // The step's number lies in memory, so that equal steps can share their code.
        Buffer number = frame.allocate(probe.type());
        number.start(frame.ir()).store(frame.ir().add(frame.ir().multiply(slab, 1L << Integer.SIZE), disturbed++));
        List<Value> values =
                Stream.concat(Stream.of(probe), reads(step).stream()).toList();
        frame.outline(
                values,
                List.of(output, number),
                (inner, buffers) -> disturbStep(
                        inner,
                        step,
                        buffers.getFirst(),
                        buffers.getLast().start(inner.ir()).load()));
        frame.release(number);
    }

    /** What a loop or a branch gives may come from any earlier step. */
    private double noiseLevel(Step.Define step) {
        double own = Rounding.rounds(step)
                ? Math.max(
                        FUNCTION_ROUNDINGS * Rounding.of(step.result().type().element()), SumDisturbance.relative(step))
                : 0;
        return step.operands().stream()
                .mapToDouble(operand ->
                        noiseLevels.computeIfAbsent(operand.id(), _ -> Collections.max(noiseLevels.values())))
                .reduce(own, Math::max);
    }

    private void disturbStep(KernelFrame frame, Step.Define step, Buffer output, Ssa number) {
        Ir ir = frame.ir();
        Ssa seed = frame.load(probe);
        ir.when(ir.compare("ne", seed, 0), () -> {
            Noise noise = new Noise(ir, seed, number);
            GenericLoops loops = new GenericLoops(ir, Precision.WIDE);
            switch (step.operation()) {
                case Operation.Apply _ -> disturbFunction(loops, noise, output);
                case Operation.Reduce reduce ->
                    new SumDisturbance(frame, loops, noise, step, output).ofReduction(reduce);
                case Operation.Cumsum cumsum -> new SumDisturbance(frame, loops, noise, step, output).ofCumsum(cumsum);
                case Operation.ArgReduce search -> new NearTies(frame, search, noiseLevel(step)).disturb(output, seed);
                case Operation.Matmul matmul ->
                    new SumDisturbance(frame, loops, noise, step, output).ofMatmul(matmul, cores, exact);
                case Operation.Movement _ -> throw new IllegalArgumentException(step + " is exact");
            }
        });
    }

    private static void disturbFunction(GenericLoops loops, Noise noise, Buffer output) {
        Ir ir = loops.ir();
        ElementType type = output.type().element();
        loops.map(List.of(), output, elements -> {
            Ssa value = elements.getFirst();
            Ssa noisy = noise.disturb(value, ir.abs(value), FUNCTION_ROUNDINGS * Rounding.of(type));
            if (type == ElementType.F64) {
                return noisy;
            }
            // A result that f32 holds exactly needs no rounding.
            Ssa single = new Conversions(ir, Precision.WIDE).cast(value, type, ElementType.F32);
            return ir.select(ir.compare("oeq", single, value), value, noisy);
        });
    }
}
