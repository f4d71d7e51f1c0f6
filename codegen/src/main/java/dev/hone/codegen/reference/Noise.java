package dev.hone.codegen.reference;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Linalg;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;

/** Pseudo-random disturbances for the elements of one step. The opposite seed gives the opposite ones. */
record Noise(Ir ir, Ssa seed, Ssa step) {
    /** Moves a value up or down by between half of {@code scale * amplitude} and all of it, if that is finite. */
    Ssa disturb(Ssa value, Ssa scale, double amplitude) {
        return disturb(value, scale, amplitude, Linalg.position(ir, 0));
    }

    /** In a nest of several loops, where the element has some position. */
    Ssa disturb(Ssa value, Ssa scale, double amplitude, Ssa position) {
        Ssa pattern = ir.add(ir.apply("arith.shli", ir.apply("math.absi", seed), 20), step);
        Ssa hash = mix(ir.add(mix(pattern), position));
        // The hash's sign and fraction, under the exponent of 0.5.
        Ssa bits = ir.apply("arith.ori", ir.and(hash, 0x800F_FFFF_FFFF_FFFFL), 0x3FEL << 52);
        Ssa signed = ir.select(
                ir.compare("slt", seed, 0), ir.constant(Type.F64, -amplitude), ir.constant(Type.F64, amplitude));
        Ssa change = ir.multiply(ir.multiply(ir.convert("arith.bitcast", bits, Type.F64), signed), scale);
        return ir.select(ir.compare("olt", scale, Double.POSITIVE_INFINITY), ir.add(value, change), value);
    }

    /** The change that {@link #disturb} makes at a scale and an amplitude of 1. */
    Ssa draw() {
        return disturb(ir.constant(Type.F64, 0), ir.constant(Type.F64, 1), 1);
    }

    /** A change, or for a negative seed its opposite. */
    Ssa oriented(Ssa change) {
        return ir.select(ir.compare("slt", seed, 0), ir.apply("arith.negf", change), change);
    }

    /** Two rounds of multiplying by 2^64 over the golden ratio and folding the high half down. */
    private Ssa mix(Ssa value) {
        Ssa mixed = value;
        for (int round = 0; round < 2; round++) {
            mixed = ir.multiply(mixed, 0x9E37_79B9_7F4A_7C15L);
            mixed = ir.apply("arith.xori", mixed, ir.apply("arith.shrui", mixed, 32));
        }
        return mixed;
    }
}
