package dev.hone.codegen.simt;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Integer operations in unbounded arithmetic. A value is a long, extended as its type says. */
final class ExactIntegers {
    static final List<ElementType> TYPES =
            Arrays.stream(ElementType.values()).filter(type -> !type.isFloat()).toList();

    private ExactIntegers() {}

    /** Mostly small, or near a power of two, since that is where the rules change. */
    static long random(Random random, ElementType type) {
        long power = 1L << random.nextInt(random.nextBoolean() ? 8 : Byte.SIZE * type.bytes());
        long size = switch (random.nextInt(8)) {
            case 0, 1 -> random.nextInt(9);
            case 2, 3, 4 -> power;
            case 5 -> power - 1;
            case 6 -> power * random.nextInt(7);
            default -> random.nextLong() >> random.nextInt(Long.SIZE);
        };
        return wrap(type, random.nextInt(6) == 0 ? -size : size);
    }

    static long wrap(ElementType type, long value) {
        int unused = Long.SIZE - (type == ElementType.BOOL ? 1 : Byte.SIZE * type.bytes());
        return type.isSigned() ? value << unused >> unused : value << unused >>> unused;
    }

    /** An undefined result is the one that the back ends give. */
    static long apply(ScalarOp op, ElementType type, ElementType result, long... operands) {
        BigInteger x = exact(type, operands[0]);
        BigInteger y = exact(type, operands[operands.length - 1]);
        BigInteger divisor = y.signum() == 0 ? BigInteger.ONE : y;
        int distance = y.intValue() & (Byte.SIZE * type.bytes() - 1);
        BigInteger value = switch (op) {
            case NEGATE -> x.negate();
            case ABS -> x.abs();
            case ADD -> x.add(y);
            case SUBTRACT -> x.subtract(y);
            case MULTIPLY -> x.multiply(y);
            case DIVIDE -> x.divide(divisor);
            case FLOOR_DIVIDE -> {
                BigInteger dividend = divisor.signum() < 0 ? x.negate() : x;
                yield dividend.subtract(dividend.mod(divisor.abs())).divide(divisor.abs());
            }
            case REMAINDER -> x.subtract(x.divide(divisor).multiply(y));
            case MAX, MAX_NUMBER -> x.max(y);
            case MIN, MIN_NUMBER -> x.min(y);
            case AND -> x.and(y);
            case OR -> x.or(y);
            case XOR -> x.xor(y);
            case SHIFT_LEFT -> x.shiftLeft(distance);
            case SHIFT_RIGHT -> x.shiftRight(distance);
            case SELECT -> operands[0] != 0 ? exact(type, operands[1]) : y;
            case CAST, BITCAST ->
                result == ElementType.BOOL ? BigInteger.valueOf(x.abs().signum()) : x;
            default -> op.holds(x.compareTo(y), 0) ? BigInteger.ONE : BigInteger.ZERO;
        };
        return wrap(result, value.longValue());
    }

    private static BigInteger exact(ElementType type, long value) {
        BigInteger signed = BigInteger.valueOf(value);
        return type == ElementType.U64 ? signed.and(type.maximum()) : signed;
    }

    static boolean contains(Range range, long value) {
        return range.low() <= value && value <= range.high() && Long.numberOfTrailingZeros(value) >= range.zeros();
    }
}
