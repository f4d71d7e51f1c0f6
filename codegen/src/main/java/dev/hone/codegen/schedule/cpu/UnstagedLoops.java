package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Conversions;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.scalar.ScalarOp;
import java.util.List;

/** The work that is no stage, each in one flat loop: a copy, and a division that checks its divisor. */
record UnstagedLoops(KernelFrame frame) {
    void copy(Buffer from, Buffer to) {
        frame.outline(List.of(), List.of(from, to), (inner, buffers) -> {
            Ir ir = inner.ir();
            Conversions conversions = new Conversions(ir, inner.precision());
            ir.loop(ir.constant(0), ir.evaluate(to.type().elements()), 1, position -> {
                Ssa raw = buffers.getFirst().start(ir).plus(position).load();
                Ssa stored = from.stored() == to.stored()
                        ? raw
                        : conversions.encode(conversions.decode(raw, from.stored()), to.stored());
                buffers.getLast().start(ir).plus(position).store(stored);
            });
        });
    }

    /** Of integers, which are stored as they are held. */
    void divide(Step.Define step, Buffer output) {
        ScalarOp function = ((Operation.Apply) step.operation()).function();
        frame.outline(step.operands(), List.of(output), (inner, buffers) -> {
            Ir ir = inner.ir();
            Arithmetic arithmetic = new Arithmetic(ir, inner.precision(), MathStyle.LIBRARY);
            ir.loop(ir.constant(0), ir.evaluate(output.type().elements()), 1, position -> {
                List<Ssa> operands = step.operands().stream()
                        .map(operand ->
                                inner.buffer(operand).start(ir).plus(position).load())
                        .toList();
                Ssa nonZero = ir.compare("ne", operands.getLast(), 0);
                inner.require(nonZero, step.origin(), ValueDefinitions.DIVISION_FAULT);
                Ssa divisor = ir.select(
                        nonZero,
                        operands.getLast(),
                        ir.constant(operands.getLast().type(), 1));
                buffers.getFirst()
                        .start(ir)
                        .plus(position)
                        .store(arithmetic.combine(function, output.stored(), operands.getFirst(), divisor));
            });
        });
    }
}
