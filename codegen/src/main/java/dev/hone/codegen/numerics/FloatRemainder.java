package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import java.util.List;

/** C's {@code fmod} for scalars, where there is no C library. It is long division, in which no step rounds. */
final class FloatRemainder {
    private FloatRemainder() {}

    static Ssa of(Ir ir, Ssa dividend, Ssa divisor) {
        Ssa size = ir.abs(dividend);
        Ssa unit = ir.abs(divisor);
        Ssa defined = ir.and(ir.compare("olt", size, Double.POSITIVE_INFINITY), ir.compare("ogt", unit, 0));
        return ir.pick(
                defined,
                () -> ir.apply("math.copysign", reduced(ir, size, unit), dividend),
                () -> ir.constant(dividend.type(), Double.NaN));
    }

    private static Ssa reduced(Ir ir, Ssa size, Ssa unit) {
        Ssa largest =
                ir.loopWhile(unit, each -> ir.compare("ole", ir.multiply(each, 2), size), each -> ir.multiply(each, 2));
        return ir.loopWhile(
                        List.of(size, largest),
                        state -> new Ir.Test(ir.compare("oge", state.getFirst(), unit), state),
                        state -> {
                            Ssa rest = state.getFirst();
                            Ssa multiple = state.getLast();
                            return List.of(
                                    ir.select(ir.compare("oge", rest, multiple), ir.subtract(rest, multiple), rest),
                                    ir.multiply(multiple, ir.constant(unit.type(), 0.5)));
                        })
                .getFirst();
    }
}
