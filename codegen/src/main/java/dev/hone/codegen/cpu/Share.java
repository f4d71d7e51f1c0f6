package dev.hone.codegen.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;

/** Which of several equal parts of some work is being done. */
public record Share(Ir ir, Ssa part, long parts) {
    public record Range(Ssa from, Ssa to) {}

    static Share whole(Ir ir) {
        return new Share(ir, ir.constant(0), 1);
    }

    /** This part's share of [0, count). */
    public Range of(long count) {
        if (parts == 1) {
            return new Range(ir.constant(0), ir.constant(count));
        }
        return new Range(boundary(part, count), boundary(ir.add(part, 1), count));
    }

    private Ssa boundary(Ssa index, long count) {
        return ir.apply("arith.divui", ir.multiply(index, count), parts);
    }

    Ssa isLast() {
        return ir.compare("eq", part, parts - 1);
    }
}
