package dev.hone.codegen.simt.gpu;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.scalar.ScalarOp;
import java.util.HashMap;
import java.util.Map;

/**
 * Divides by ranged sizes with multiplications, since a GPU takes about twenty instructions over a division. With
 * {@code m = (2^32 - 1) / d}, the high word of {@code n * m} is {@code n / d} or one less, for any 32-bit n.
 */
final class Reciprocals {
    private final Ir ir;
    private final Map<Ssa, Ssa> byDivisor = new HashMap<>();

    Reciprocals(Ir ir) {
        this.ir = ir;
    }

    /** For a positive i32, at a place that comes before all its uses. */
    void prepare(Ssa divisor) {
        byDivisor.computeIfAbsent(divisor, _ -> wide(ir.apply("arith.divui", ir.constant(Type.I32, -1), divisor)));
    }

    boolean has(Ssa divisor) {
        return byDivisor.containsKey(divisor);
    }

    /** The quotient or the remainder of an unsigned i32. */
    Ssa divide(ScalarOp op, Ssa dividend, Ssa divisor) {
        Ssa product = ir.multiply(wide(dividend), requireNonNull(byDivisor.get(divisor)));
        Ssa estimate = ir.convert("arith.trunci", ir.apply("arith.shrui", product, Integer.SIZE), Type.I32);
        Ssa rest = ir.subtract(dividend, ir.multiply(estimate, divisor));
        Ssa isShort = ir.compare("uge", rest, divisor);
        return op == ScalarOp.REMAINDER
                ? ir.select(isShort, ir.subtract(rest, divisor), rest)
                : ir.select(isShort, ir.add(estimate, 1), estimate);
    }

    private Ssa wide(Ssa word) {
        return ir.convert("arith.extui", word, Type.I64);
    }
}
