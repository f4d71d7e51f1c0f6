package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.MatrixArithmetic;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BinaryOperator;

/** Disturbs the exact results of a reduction, a scan or a matmul by somewhat more than a sound candidate's sums may be off. */
record SumDisturbance(KernelFrame frame, GenericLoops loops, Noise noise, Step.Define step, Buffer output) {
    /** The disturbance of a sum of n terms, in roundings of its partial sums times sqrt(n). */
    private static final double SUM_ROUNDINGS = 4;

    /**
     * Truncation shrinks every sum, so its errors do not cancel in a later sum as noise would. The elements that the noise
     * shrinks therefore move this many times as far as those that it enlarges.
     */
    private static final double SHRINKING_WEIGHT = 3;

    void ofReduction(Operation.Reduce reduce) {
        rounded(fold(reduce, output.type(), this::addSquare));
    }

    void ofCumsum(Operation.Cumsum cumsum) {
        Buffer squares = frame.allocate(output.type());
        new AxisLoops(frame, cumsum).scan(squares, this::addSquare);
        rounded(squares);
    }

    /** The disturbance of a step's sum as a share of its size, where that is about the norm of its terms. */
    static double relative(Step.Define step) {
        return 2 * roundings(step);
    }

    /** @param exact computes the matmul, from the operands that the frame has */
    void ofMatmul(Operation.Matmul matmul, MatrixCores cores, Lowering exact) {
        Buffer squares = estimate(matmul, this::addSquare);
        Optional<ElementType> half = cores.operandType(matmul);
        switch (half.isPresent() ? cores.arithmetic() : MatrixArithmetic.NEAREST) {
            case MatrixArithmetic.Nearest _ -> rounded(squares);
            case MatrixArithmetic.Truncating truncating -> truncated(matmul, squares, truncating);
            case MatrixArithmetic.Flushing _ -> flushed(squares, withoutSubnormals(matmul, half.orElseThrow(), exact));
        }
    }

    private void rounded(Buffer squares) {
        loops.map(List.of(squares), output, elements -> {
            Ssa total = elements.getLast();
            return noise.disturb(total, partialSum(elements.getFirst(), total), roundings(step));
        });
        frame.release(squares);
    }

    /** Partial sums are about as large as the terms' norm when signs are mixed, and as the total when they are not. */
    private Ssa partialSum(Ssa squares, Ssa total) {
        Ir ir = frame.ir();
        return ir.add(ir.apply("math.sqrt", squares), ir.abs(total));
    }

    private static double roundings(Step.Define step) {
        return SUM_ROUNDINGS * Rounding.of(step.result().type().element()) * Math.sqrt((double) Rounding.terms(step));
    }

    private double terms() {
        return (double) Rounding.terms(step);
    }

    /**
     * On average, each group's result loses half of an f32's last place, and each product half of the last bit that it
     * keeps. The products' losses cancel as far as their signs do.
     */
    private void truncated(Operation.Matmul matmul, Buffer squares, MatrixArithmetic.Truncating arithmetic) {
        Ir ir = frame.ir();
        double lostByGroups = terms() / arithmetic.group() * Rounding.of(ElementType.F32);
        double lostByProducts = terms() * Math.scalb(0.5, -arithmetic.fractionBits());
        Buffer magnitudes = estimate(matmul, (element, sum) -> ir.add(sum, ir.abs(element)));
        loops.map(List.of(squares, magnitudes), output, elements -> {
            Ssa total = elements.getLast();
            Ssa size = ir.abs(total);
            Ssa partial = partialSum(elements.get(0), total);
            Ssa oneSidedness = ir.select(
                    ir.compare("olt", size, elements.get(1)), ir.apply("arith.divf", size, elements.get(1)), real(1));
            Ssa lost = ir.add(times(partial, lostByGroups), times(ir.multiply(size, oneSidedness), lostByProducts));
            Ssa shrinks = ir.compare("olt", ir.multiply(noise.oriented(noise.draw()), total), real(0));
            Ssa weighted = ir.select(shrinks, times(lost, SHRINKING_WEIGHT), lost);
            return noise.disturb(total, ir.add(times(partial, roundings(step)), weighted), 1);
        });
        frame.release(magnitudes);
        frame.release(squares);
    }

    /**
     * Moves each result to what is left of it with no subnormal operand, and the noise takes it further the same way. A
     * product that underflows may be lost whole, but all of them together are at most the product of the operands' norms.
     */
    private void flushed(Buffer squares, Buffer kept) {
        Ir ir = frame.ir();
        loops.map(List.of(squares, kept), output, elements -> {
            Ssa total = elements.getLast();
            Ssa underflow = ir.apply(
                    "arith.minimumf",
                    real(terms() * Float.MIN_NORMAL),
                    ir.apply("math.sqrt", times(elements.get(0), terms())));
            Ssa scale = ir.add(times(partialSum(elements.get(0), total), roundings(step)), underflow);
            Ssa noisy = noise.disturb(total, scale, 1);
            Ssa shift = ir.subtract(elements.get(1), total);
            Ssa change = ir.add(shift, ir.apply("math.copysign", ir.subtract(noisy, total), shift));
            Ssa moved = ir.select(ir.compare("oeq", shift, real(0)), noisy, ir.add(total, noise.oriented(change)));
            // An infinity times a flushed operand is NaN.
            return ir.select(ir.compare("olt", scale, Double.POSITIVE_INFINITY), moved, elements.get(1));
        });
        frame.release(kept);
        frame.release(squares);
    }

    /** The matmul of operands whose subnormal values are zeros. Those replace the frame's own. */
    private Buffer withoutSubnormals(Operation.Matmul matmul, ElementType half, Lowering exact) {
        Ir ir = frame.ir();
        double minNormal = half == ElementType.F16 ? 0x1p-14 : Float.MIN_NORMAL;
        List<Buffer> copies = new ArrayList<>();
        for (Value operand : matmul.operands()) {
            copies.add(frame.allocate(operand.type()));
            loops.map(
                    List.of(frame.buffer(operand)),
                    copies.getLast(),
                    elements -> ir.select(
                            ir.compare("olt", ir.abs(elements.getFirst()), minNormal), real(0), elements.getFirst()));
            frame.place(operand, copies.getLast());
        }
        Buffer product = frame.allocate(output.type());
        exact.compute(frame, step, product);
        copies.forEach(frame::release);
        return product;
    }

    private Ssa addSquare(Ssa element, Ssa sum) {
        return frame.ir().multiplyAdd(element, element, sum);
    }

    private Buffer fold(Operation.Reduce reduce, TensorType type, BinaryOperator<Ssa> add) {
        Buffer sums = frame.allocate(type);
        loops.map(List.of(), sums, _ -> real(0));
        loops.run(
                reduce.operand().type().shape(),
                List.of(loops.whole(frame.buffer(reduce.operand()))),
                loops.folded(sums, reduce),
                elements -> add.apply(elements.get(0), elements.get(1)));
        return sums;
    }

    /** A sum of the products' squares or magnitudes, from those of the rows and columns, which saves a second matmul. */
    private Buffer estimate(Operation.Matmul matmul, BinaryOperator<Ssa> add) {
        Ir ir = frame.ir();
        TensorType type = output.type();
        List<Buffer> norms = new ArrayList<>();
        List<GenericLoops.Window> windows = new ArrayList<>();
        for (Value operand : matmul.operands()) {
            int kAxis = type.rank() - 1 - norms.size();
            List<Long> shape = new ArrayList<>(operand.type().shape());
            shape.remove(kAxis);
            Operation.Reduce along = new Operation.Reduce(ScalarOp.ADD, operand, OptionalInt.of(kAxis));
            norms.add(fold(along, TensorType.of(type.element(), shape), add));
            windows.add(loops.folded(norms.getLast(), along));
        }
        Buffer sums = frame.allocate(type);
        long k = Rounding.terms(step);
        loops.run(
                type.shape(),
                windows,
                loops.whole(sums),
                elements -> ir.apply("arith.divf", ir.multiply(elements.get(0), elements.get(1)), k));
        norms.forEach(frame::release);
        return sums;
    }

    private Ssa times(Ssa value, double factor) {
        return frame.ir().multiply(value, real(factor));
    }

    private Ssa real(double value) {
        return frame.ir().constant(Type.F64, value);
    }
}
