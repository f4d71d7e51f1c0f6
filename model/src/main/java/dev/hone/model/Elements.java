package dev.hone.model;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Locale;

/** Reads and writes memory as a flat array of one element type. */
public record Elements(ElementType type, MemorySegment memory) {
    public long count() {
        return memory.byteSize() / type.bytes();
    }

    /** An element's bit pattern, sign-extended. */
    public long bits(long index) {
        return switch (type.bytes()) {
            case 1 -> memory.get(ValueLayout.JAVA_BYTE, index);
            case 2 -> memory.getAtIndex(ValueLayout.JAVA_SHORT_UNALIGNED, index);
            case 4 -> memory.getAtIndex(ValueLayout.JAVA_INT_UNALIGNED, index);
            default -> memory.getAtIndex(ValueLayout.JAVA_LONG_UNALIGNED, index);
        };
    }

    /** Stores the low bits, which for an integer type is the value. */
    public void setBits(long index, long bits) {
        switch (type.bytes()) {
            case 1 -> memory.set(ValueLayout.JAVA_BYTE, index, (byte) bits);
            case 2 -> memory.setAtIndex(ValueLayout.JAVA_SHORT_UNALIGNED, index, (short) bits);
            case 4 -> memory.setAtIndex(ValueLayout.JAVA_INT_UNALIGNED, index, (int) bits);
            default -> memory.setAtIndex(ValueLayout.JAVA_LONG_UNALIGNED, index, bits);
        }
    }

    /** An element of an integer type or bool. A u64 above 2^63 reads as negative. */
    public long integer(long index) {
        return type.isSigned() ? bits(index) : bits(index) & (-1L >>> (64 - 8 * type.bytes()));
    }

    /** An element of any type. Integers past 2^53 are rounded. Unlike a switch, these tests can be moved out of a loop. */
    public double get(long index) {
        if (type == ElementType.F64) {
            return memory.getAtIndex(ValueLayout.JAVA_DOUBLE_UNALIGNED, index);
        }
        if (type == ElementType.F32) {
            return memory.getAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, index);
        }
        if (type.isHalf()) {
            short bits = memory.getAtIndex(ValueLayout.JAVA_SHORT_UNALIGNED, index);
            return type == ElementType.F16 ? Float.float16ToFloat(bits) : Float.intBitsToFloat(bits << 16);
        }
        long value = integer(index);
        return (double) value + (type == ElementType.U64 && value < 0 ? 0x1p64 : 0);
    }

    /** Stores the nearest float, or the integer toward zero. */
    public void set(long index, double value) {
        if (type == ElementType.F64) {
            memory.setAtIndex(ValueLayout.JAVA_LONG_UNALIGNED, index, Double.doubleToLongBits(value));
        } else if (type == ElementType.F32) {
            memory.setAtIndex(ValueLayout.JAVA_INT_UNALIGNED, index, Float.floatToIntBits((float) value));
        } else if (type.isHalf()) {
            float rounded = (float) type.round(value);
            memory.setAtIndex(
                    ValueLayout.JAVA_SHORT_UNALIGNED,
                    index,
                    type == ElementType.F16
                            ? Float.floatToFloat16(rounded)
                            : (short) (Float.floatToIntBits(rounded) >> 16));
        } else {
            setBits(index, (long) (type == ElementType.U64 && value >= 0x1p63 ? value - 0x1p64 : value));
        }
    }

    /** Stores one value, which the type holds, in every element. */
    public void fill(Scalar value) {
        switch (value) {
            case Scalar.Int(long integer) when !type.isFloat() -> setBits(0, integer);
            case Scalar.Int(long integer) -> set(0, (double) integer);
            case Scalar.Real(double real) -> set(0, real);
            case Scalar.Bool(boolean truth) -> set(0, truth ? 1 : 0);
        }
        repeatFirst();
    }

    /** Copies the first element to all the others. */
    public void repeatFirst() {
        for (long done = type.bytes(); done < memory.byteSize(); done *= 2) {
            MemorySegment.copy(memory, 0, memory, done, Math.min(done, memory.byteSize() - done));
        }
    }

    /** An element as the tensor language writes it, in the fewest digits that identify it. */
    public String text(long index) {
        if (!type.isFloat()) {
            long value = integer(index);
            return type == ElementType.BOOL
                    ? Boolean.toString(value != 0)
                    : type.isSigned() ? Long.toString(value) : Long.toUnsignedString(value);
        }
        double value = get(index);
        String digits = type == ElementType.F64 ? Double.toString(value) : Float.toString((float) value);
        return digits.toLowerCase(Locale.ROOT).replace("infinity", "inf");
    }
}
