package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Operation;
import dev.hone.model.ElementType;
import java.util.List;

/**
 * Disturbs an argmax or an argmin of rounded floats. Noise in the operand alone would pick a few of the elements that rounding can
 * make the extreme one, and there are thousands where a tanh saturates. So a positive seed moves the result to the last
 * of them, and a negative one to the first. Elements that are exactly equal still go to the first.
 *
 * @param noise the greatest relative disturbance of a step that leads to the operand
 */
record NearTies(KernelFrame frame, Operation.ArgReduce search, double noise) {
    /** Noise moves two elements apart by up to twice its size, and rounding itself by less than once more. */
    private static final double REACH = 3;

    void disturb(Buffer positions, Ssa seed) {
        Ir ir = frame.ir();
        AxisLoops lines = new AxisLoops(frame, search);
        Buffer extrema = lines.search(search.function(), positions);
        lines.run(List.of(lines.perLine(extrema)), List.of(lines.perLine(positions)), elements -> {
            Ssa chosen = elements.get(2);
            Ssa further = ir.select(
                    ir.compare("slt", seed, 0),
                    ir.apply("arith.minsi", chosen, lines.position()),
                    ir.apply("arith.maxsi", chosen, lines.position()));
            return List.of(ir.select(nearlyTie(elements.get(0), elements.get(1)), further, chosen));
        });
        frame.release(extrema);
    }

    private Ssa nearlyTie(Ssa value, Ssa best) {
        Ir ir = frame.ir();
        double underflow = search.operand().type().element() == ElementType.F64 ? Double.MIN_NORMAL : Float.MIN_NORMAL;
        Ssa reach =
                ir.multiplyAdd(ir.abs(best), ir.constant(Type.F64, REACH * noise), ir.constant(Type.F64, underflow));
        return ir.and(ir.compare("one", value, best), ir.compare("olt", ir.abs(ir.subtract(value, best)), reach));
    }
}
