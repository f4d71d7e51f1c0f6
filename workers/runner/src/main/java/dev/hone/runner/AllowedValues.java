package dev.hone.runner;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import java.util.stream.LongStream;

/**
 * The values that each element of an output may have, in the output's own type. Two NaNs allow only NaN, and the two
 * infinities allow anything.
 */
record AllowedValues(Elements lowest, Elements highest) {
    /** Cut to an element's width, this is a NaN in every float type, and one that no arithmetic makes. */
    private static final long FLOAT_POISON = 0x7FFD_7FFD_7FFD_7FFDL;

    private static final long BOOL_POISON = 0x7D;
    private static final long EVERY_BYTE = 0x0101_0101_0101_0101L;

    void allowAnything(long index) {
        ElementType type = lowest.type();
        if (type.isFloat()) {
            lowest.set(index, Double.NEGATIVE_INFINITY);
            highest.set(index, Double.POSITIVE_INFINITY);
        } else {
            lowest.setBits(index, type.minimum().longValue());
            highest.setBits(index, type.maximum().longValue());
        }
    }

    /** Allows what lies near the same element of another tensor. An integer must be equal to it. */
    void allowAround(Elements centre, long index, Tolerances.Radius radius) {
        if (centre.type().isFloat()) {
            double value = centre.get(index);
            lowest.set(index, value - radius.at(value));
            highest.set(index, value + radius.at(value));
        } else {
            lowest.setBits(index, centre.bits(index));
            highest.setBits(index, centre.bits(index));
        }
    }

    /** Fills an output with values that are not allowed, so that a missing write shows. */
    void poison(Elements output, InputSet.Garbage garbage) {
        if (garbage == InputSet.Garbage.NOT_A_NUMBER && output.type().isFloat()) {
            output.setBits(0, FLOAT_POISON);
            output.repeatFirst();
        } else {
            Stripe.of(output.count()).forEach(stripe -> poison(output, garbage, stripe));
        }
    }

    private void poison(Elements output, InputSet.Garbage garbage, Stripe stripe) {
        for (long index = stripe.from(); index < stripe.to(); index++) {
            if (garbage != InputSet.Garbage.NOT_A_NUMBER) {
                // Neighbours lie on opposite sides, so that either set of inputs finds a running maximum or minimum.
                output.setBits(index, outlier(index, (garbage == InputSet.Garbage.HIGH) == (index % 2 == 0)));
            }
            if (garbage == InputSet.Garbage.NOT_A_NUMBER || admits(output, index)) {
                output.setBits(index, poison(index));
            }
        }
    }

    private long outlier(long index, boolean above) {
        if (lowest.type().isFloat()) {
            return Byte.toUnsignedLong((above ? InputSet.Garbage.HIGH : InputSet.Garbage.LOW).pattern) * EVERY_BYTE;
        }
        return above ? poison(index) : lowest.bits(index) - 1;
    }

    private long poison(long index) {
        ElementType type = lowest.type();
        return type.isFloat() ? FLOAT_POISON : type == ElementType.BOOL ? BOOL_POISON : highest.bits(index) + 1;
    }

    boolean isPoison(Elements output, long index) {
        return (output.bits(index) ^ poison(index)) << (64 - 8 * output.type().bytes()) == 0;
    }

    boolean admits(Elements output, long index) {
        if (!output.type().isFloat()) {
            return admitsInteger(output.integer(index), index);
        }
        double value = output.get(index);
        return admitsReal(value, index) && !(Double.isNaN(value) && isPoison(output, index));
    }

    boolean admitsAll(Elements output) {
        return Stripe.of(output.count())
                .allMatch(stripe -> plainlyAdmits(output, stripe)
                        || LongStream.range(stripe.from(), stripe.to()).allMatch(index -> admits(output, index)));
    }

    /** True only if every element is admitted. It looks at the usual case alone, which is much quicker. */
    private boolean plainlyAdmits(Elements output, Stripe stripe) {
        if (!output.type().isFloat()) {
            return false;
        }
        for (long index = stripe.from(); index < stripe.to(); index++) {
            double value = output.get(index);
            if (!(lowest.get(index) <= value && value <= highest.get(index))) {
                return false;
            }
        }
        return true;
    }

    /** The middle of a float's range, which is the reference's value. It is not finite if anything is allowed. */
    double expected(long index) {
        return lowest.get(index) / 2 + highest.get(index) / 2;
    }

    boolean allowsNoNumber(long index) {
        return !Double.isFinite(lowest.get(index)) && lowest.bits(index) == highest.bits(index);
    }

    /** How far a float lies outside its range. */
    double excess(double value, long index) {
        return Math.max(lowest.get(index) - value, value - highest.get(index));
    }

    boolean admitsZero(long index) {
        return lowest.type().isFloat() ? admitsReal(0, index) : admitsInteger(0, index);
    }

    private boolean admitsReal(double value, long index) {
        double low = lowest.get(index);
        double high = highest.get(index);
        if (Double.isNaN(value)) {
            return Double.isNaN(low) || (low == Double.NEGATIVE_INFINITY && high == Double.POSITIVE_INFINITY);
        }
        return low <= value && value <= high;
    }

    /** Distances from the lowest value compare alike for signed and unsigned types. */
    private boolean admitsInteger(long value, long index) {
        long low = lowest.integer(index);
        return Long.compareUnsigned(value - low, highest.integer(index) - low) <= 0;
    }

    String describe(long index) {
        return lowest.bits(index) == highest.bits(index)
                ? lowest.text(index)
                : lowest.text(index) + " to " + highest.text(index);
    }
}
