package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Linalg;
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
import java.util.Optional;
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
        numbered(frame, reads(step), output, slab, 1, (inner, own, number) -> disturbStep(inner, step, own, number));
    }

    /** What a loop or a branch gives may come from any earlier step. */
    private double noiseLevel(Step.Define step) {
        return noiseLevel(List.of(step), step.operands());
    }

    private double noiseLevel(List<Step.Define> steps, List<Value> operands) {
        double own = steps.stream()
                .filter(Rounding::rounds)
                .mapToDouble(step -> Math.max(
                        FUNCTION_ROUNDINGS * Rounding.of(step.result().type().element()),
                        SumDisturbance.relative(step)))
                .reduce(0, Math::max);
        return operands.stream()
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

    @Override
    void computeSlab(KernelFrame frame, FusedLoop loop, Buffer output, Ssa slab) {
        List<Step.Define> rounding =
                loop.steps().stream().filter(Rounding::rounds).toList();
        noiseLevels.put(loop.last().id(), noiseLevel(rounding, loop.reads()));
        if (rounding.isEmpty()) {
            super.computeSlab(frame, loop, output, slab);
            return;
        }
        numbered(frame, loop.reads(), output, slab, rounding.size(), (inner, own, number) -> {
            Ir ir = inner.ir();
            Ssa seed = inner.load(probe);
            FusedLoop.Disturbance disturbance = (step, element, position) -> rounding.contains(step)
                    ? disturbed(
                            new Noise(ir, seed, ir.add(number, rounding.indexOf(step))),
                            step.result().type().element(),
                            element,
                            position)
                    : element;
            ir.branch(
                    ir.compare("ne", seed, 0),
                    () -> loop.emit(inner, own, Optional.of(disturbance)),
                    () -> loop.emit(inner, own, Optional.empty()));
        });
    }

    private interface NumberedBody {
        void emit(KernelFrame frame, Buffer output, Ssa number);
    }

    /** Outlines a body that disturbs some steps. The first one's number lies in memory, so that equal steps can share their code. */
    private void numbered(KernelFrame frame, List<Value> reads, Buffer output, Ssa slab, int steps, NumberedBody body) {
        Buffer number = frame.allocate(probe.type());
        number.start(frame.ir()).store(frame.ir().add(frame.ir().multiply(slab, 1L << Integer.SIZE), disturbed));
        disturbed += steps;
        frame.outline(
                Stream.concat(Stream.of(probe), reads.stream()).toList(),
                List.of(output, number),
                (inner, buffers) -> body.emit(
                        inner,
                        buffers.getFirst(),
                        buffers.getLast().start(inner.ir()).load()));
        frame.release(number);
    }

    private static void disturbFunction(GenericLoops loops, Noise noise, Buffer output) {
        loops.map(
                List.of(),
                output,
                elements ->
                        disturbed(noise, output.type().element(), elements.getFirst(), Linalg.position(loops.ir(), 0)));
    }

    private static Ssa disturbed(Noise noise, ElementType type, Ssa value, Ssa position) {
        Ir ir = noise.ir();
        Ssa noisy = noise.disturb(value, ir.abs(value), FUNCTION_ROUNDINGS * Rounding.of(type), position);
        if (type == ElementType.F64) {
            return noisy;
        }
        // A result that f32 holds exactly needs no rounding.
        Ssa single = new Conversions(ir, Precision.WIDE).cast(value, type, ElementType.F32);
        return ir.select(ir.compare("oeq", single, value), value, noisy);
    }
}
