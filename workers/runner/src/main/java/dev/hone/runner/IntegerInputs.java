package dev.hone.runner;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import java.lang.foreign.ValueLayout;
import java.util.SplittableRandom;
import java.util.function.LongToDoubleFunction;

/** Fills integer inputs so that they cover a range, or their whole type. */
final class IntegerInputs {
    /** The share of its range at which a swept integer lies, by round. Their mean is the middle. */
    private static final double[] SWEEP = {2.0 / 3, 1, 1.0 / 3, 0};

    static final int SWEEP_ROUNDS = SWEEP.length;

    /** All at the top, all at the bottom, and near either. Further rounds lie between. */
    static final int END_ROUNDS = 3;

    /** A function such as cos is judged only on integers of moderate size. These pass what 16-bit types and f32 hold. */
    private static final int[] MODERATE_BITS = {12, 17, 26};

    /** Any bits, any magnitude, all the greatest and all the least, and then those of moderate size. */
    static final int WIDE_ROUNDS = 4 + MODERATE_BITS.length;

    /** From this many on, bytes are drawn eight at a time. */
    private static final long MANY = 1 << 16;

    private static final long EVERY_BYTE = 0x0101_0101_0101_0101L;

    private IntegerInputs() {}

    /** The values lie in [low, limit). */
    static void uniform(Elements elements, int low, int limit, SplittableRandom random) {
        int span = limit - low;
        // Any byte is in a span of 256, wherever that starts.
        boolean bytewise = hasManyBytes(elements) && Integer.bitCount(span) == 1 && (low == 0 || span == 256);
        Stripe.fill(elements.count(), random, (stripe, own) -> {
            long index = stripe.from();
            for (; bytewise && index + Long.BYTES <= stripe.to(); index += Long.BYTES) {
                elements.memory()
                        .set(ValueLayout.JAVA_LONG_UNALIGNED, index, own.nextLong() & ((span - 1) * EVERY_BYTE));
            }
            for (; index < stripe.to(); index++) {
                elements.setBits(index, own.nextInt(low, limit));
            }
        });
    }

    private static boolean hasManyBytes(Elements elements) {
        return elements.type().bytes() == 1 && elements.count() >= MANY;
    }

    /** The values lie in [low, high]. */
    static void cover(Elements elements, Input input, double low, double high, Draw draw, SplittableRandom random) {
        long count = elements.count();
        LongToDoubleFunction value = switch (draw.set()) {
            case ENDS -> _ -> atEnds(low, high, draw.round(), random);
            // The first round stands for the others in every warning, so nothing lies at an end in it.
            case InputSet set
            when set == InputSet.RANDOM && input.isSwept() ->
                index -> Math.rint(between(
                        low,
                        high,
                        draw.round() == 0
                                ? SWEEP[0] - random.nextDouble(0.02)
                                : SWEEP[1 + (int) ((draw.round() + index + input.index()) % (SWEEP_ROUNDS - 1))]));
            // A length near zero would leave most of the other inputs out of the check.
            case InputSet set
            when count == 1 ->
                _ -> set == InputSet.FRESH || set == InputSet.LARGE
                        ? Math.floor(between(low, high + 1, random.nextDouble(0.25, 1)))
                        : high;
            default ->
                index -> index == 0
                        ? low
                        : index == count - 1
                                ? high
                                : Math.floor(between(low, high + 1, (index + random.nextDouble()) / count));
        };
        for (long index = 0; index < count; index++) {
            elements.set(index, Math.clamp(value.applyAsDouble(index), low, high));
        }
        shuffle(elements, random);
    }

    private static double atEnds(double low, double high, int round, SplittableRandom random) {
        if (round < 2) {
            return round == 0 ? high : low;
        }
        if (round < END_ROUNDS) {
            return random.nextBoolean() ? high - random.nextInt(2) : low + random.nextInt(2);
        }
        return low
                + Math.floor(
                        round % 2 == 0
                                ? random.nextDouble(high - low + 1)
                                : Math.pow(high - low + 1, random.nextDouble()));
    }

    private static double between(double low, double high, double share) {
        return low * (1 - share) + high * share;
    }

    private static void shuffle(Elements elements, SplittableRandom random) {
        for (long index = elements.count() - 1; index > 0; index--) {
            long other = random.nextLong(index + 1);
            long bits = elements.bits(index);
            elements.setBits(index, elements.bits(other));
            elements.setBits(other, bits);
        }
    }

    /** All true, all false, and then so sparse that some rows are empty. */
    static void mask(Elements elements, int round, SplittableRandom random) {
        for (long index = 0, count = elements.count(); index < count; index++) {
            elements.set(index, round == 0 || (round > 1 && random.nextInt(32) == 0) ? 1 : 0);
        }
    }

    /** Zero is left out on request, for a divisor. */
    static void widen(Elements elements, int round, boolean nonZero, SplittableRandom random) {
        if (hasManyBytes(elements) && !nonZero && (round == 0 || round > 3)) {
            int low = elements.type().minimum().intValue();
            uniform(elements, low, round == 0 ? low + 256 : 128, random);
        } else if (round == 2 || round == 3) {
            widen(elements, new Stripe(0, 1), round, nonZero, random);
            elements.repeatFirst();
        } else {
            Stripe.fill(elements.count(), random, (stripe, own) -> widen(elements, stripe, round, nonZero, own));
        }
    }

    private static void widen(Elements elements, Stripe stripe, int round, boolean nonZero, SplittableRandom random) {
        ElementType type = elements.type();
        int width = Byte.SIZE * type.bytes();
        long min = type.minimum().longValue();
        long max = type.maximum().longValue();
        for (long index = stripe.from(), count = elements.count(); index < stripe.to(); index++) {
            int shift = Long.SIZE - 1 - random.nextInt(width);
            elements.setBits(
                    index,
                    switch (round) {
                        case 0 -> random.nextLong();
                        case 1 ->
                            random.nextInt(16) == 0
                                    ? random.nextBoolean() ? min : max
                                    : type.isSigned() ? random.nextLong() >> shift : random.nextLong() >>> shift;
                        case 2 -> max;
                        case 3 -> min;
                        default -> {
                            long limit = 1L << Math.min(MODERATE_BITS[round - 4], width - 1);
                            yield random.nextLong(count == 1 ? limit / 2 : type.isSigned() ? -limit : 0, limit);
                        }
                    });
            if (nonZero && elements.bits(index) == 0) {
                elements.setBits(index, 1);
            }
        }
    }
}
