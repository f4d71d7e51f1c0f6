package dev.hone.runner;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.TensorType;
import java.io.Serializable;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.LongToDoubleFunction;
import java.util.function.ObjLongConsumer;
import java.util.stream.LongStream;

/**
 * Works out what one output may hold. A float's tolerance is the sum of three parts: how far the element moves when
 * the reference's roundings are disturbed, what the type and the longest sum give a typical element, and a multiple of
 * the unscheduled kernel's own error. Rounding to the output's type comes on top.
 */
final class Tolerances {
    private static final double SPREAD_FACTOR = 2;
    private static final double SUM_FACTOR = 4;
    private static final double OWN_ERROR_FACTOR = 4;

    /** A high quantile stands for the largest, since a single flipped comparison must not loosen every element. */
    private static final double QUANTILE = 0.9;

    private static final double QUANTILE_TO_LARGEST = 8;
    private static final int SAMPLED = 4093;
    private static final int FOCUS_BLOCKS = 509;

    /** An element is inaccurate if rounding moves it by more than this share of its size and of a typical element's. */
    private static final double INACCURATE = 0.25;

    private static final double MAX_LOST = 0.125;

    private final Elements exact;
    private final Elements plain;

    /** The upper half of each f64. Pages that hold only zeros are never written, and take no memory. */
    private final MemorySegment spread;

    private final double coarseness;

    /** The elements that stand for the output in statistics, or none if all do. */
    private long[] focus = {};

    /**
     * The outputs are those of the wide reference and of the unscheduled kernel.
     *
     * @param coarseness the relative error that rounding has left in {@code exact} itself
     */
    Tolerances(Arena arena, Elements exact, Elements plain, double coarseness) {
        this.coarseness = coarseness;
        this.exact = exact;
        this.plain = plain;
        spread = Pages.zeros(arena, Integer.BYTES * exact.count());
    }

    /** A tolerance of {@code absolute + relative * abs(x)}. */
    record Radius(double absolute, double relative) implements Serializable {
        double at(double value) {
            return absolute + relative * (Double.isFinite(value) ? Math.abs(value) : 0);
        }
    }

    /**
     * How the allowed values follow from the tolerances.
     *
     * @param element sets those of one element
     * @param aroundCopies what that gives wherever the output {@link #isCopy}, if it is known
     */
    record Rule(ObjLongConsumer<AllowedValues> element, Optional<Radius> aroundCopies) {
        void allow(AllowedValues allowed, Stripe stripe) {
            for (long index = stripe.from(); index < stripe.to(); index++) {
                element.accept(allowed, index);
            }
        }
    }

    /**
     * What an edge case allows beside the reference's own error. Equal terms all round the same way, and a rewrite's
     * formula may lose digits far from the usual inputs, so only an error in the leading half of the digits counts.
     *
     * @param usualSize the size of a typical element of the output on the random inputs
     */
    record EdgeTolerance(Problem problem, InputSet set, double usualSize) {
        private static final double MAX_RELATIVE = 1.0 / 16;

        /** As a share of the element's size and of a typical element's. */
        double relative() {
            Reference.Traits traits = problem.oracle().traits();
            // An epsilon beside 16-bit values is rounded to their type in the reference, and not in most rewrites.
            if (set == InputSet.TINY
                    && problem.signature().all().stream()
                            .anyMatch(type -> type.element().isHalf())) {
                return MAX_RELATIVE;
            }
            return Math.min(
                    MAX_RELATIVE, Math.max(Math.sqrt(traits.rounding()), traits.rounding() * traits.longestSum() / 2));
        }

        /** A rewrite that takes tanh from exp has the same absolute error near zero as anywhere. */
        double absolute() {
            Reference.Traits traits = problem.oracle().traits();
            List<ElementType> types =
                    problem.signature().all().stream().map(TensorType::element).toList();
            double underflow = types.contains(ElementType.F16) ? 0x1p-14 : Float.MIN_NORMAL;
            // One unread term of a long sum must show, however large the sum usually is.
            double size = set == InputSet.UNREAD ? Math.min(1, usualSize) : usualSize;
            return (traits.rounding() == 0 ? 0 : underflow)
                    + (traits.transcendental() ? Math.sqrt(traits.rounding()) * size : 0);
        }
    }

    /**
     * For an output that starts as an input. If most of it is left alone, as in a cache, that part says nothing of how large
     * or how accurate the rest is, and so does not count as typical.
     */
    Changes focusOnChanges(Elements before) {
        Changes changes = Changes.between(before, plain);
        focus = changes.indices(plain, changes.areSparseIn(plain) ? FOCUS_BLOCKS : 0)
                .filter(index -> plain.bits(index) != before.bits(index))
                .toArray();
        return changes;
    }

    private double quantile(LongToDoubleFunction property) {
        return focus.length == 0
                ? quantile(property, exact.count())
                : quantile(index -> property.applyAsDouble(focus[(int) index]), focus.length);
    }

    private LongStream typicalIndices() {
        return focus.length == 0 ? indices() : Arrays.stream(focus);
    }

    void forgetProbes() {
        Pages.discard(spread);
        // What is left is in the pages at the two ends.
        long end = Math.min(spread.byteSize(), GuardedBuffer.PAGE);
        spread.asSlice(0, end).fill((byte) 0);
        spread.asSlice(spread.byteSize() - end).fill((byte) 0);
    }

    private double spread(long index) {
        return Double.longBitsToDouble((long) spread.getAtIndex(ValueLayout.JAVA_INT, index) << Integer.SIZE);
    }

    /** Whether some elements are those of an input in every run, and finite. */
    boolean isCopy(Elements input, Stripe stripe) {
        if (stripe.of(input).mismatch(stripe.of(plain)) >= 0) {
            return false;
        }
        for (long index = stripe.from(); index < stripe.to(); index++) {
            if (distance(plain, index) != 0 || spread(index) != 0 || !Double.isFinite(exact.get(index))) {
                return false;
            }
        }
        return true;
    }

    /** Gives back the memory of some elements, of which nothing may be asked afterward. */
    void discard(Stripe stripe) {
        Pages.discard(stripe.of(exact));
        Pages.discard(stripe.of(plain));
        Pages.discard(stripe.of(new Elements(ElementType.I32, spread)));
    }

    /** Takes in an output of the disturbed reference. A stream of the indices would take five times as long. */
    void addProbe(Elements probe) {
        Stripe.of(exact.count()).forEach(stripe -> {
            for (long index = stripe.from(); index < stripe.to(); index++) {
                double distance = distance(probe, index);
                if (distance > spread(index)) {
                    // Rounding up keeps an integer's distance, and a subnormal one, from shrinking.
                    spread.setAtIndex(ValueLayout.JAVA_INT, index, (int)
                            Math.ceilDiv(Double.doubleToLongBits(distance), 1L << Integer.SIZE));
                }
            }
        });
    }

    /** Infinite where just one of the two values is NaN. */
    private double distance(Elements other, long index) {
        double value = other.get(index);
        double reference = exact.get(index);
        if (!exact.type().isFloat()) {
            return other.bits(index) == exact.bits(index) ? 0 : Math.max(1, Math.abs(value - reference));
        }
        if (Double.isNaN(value - reference)) {
            return Double.compare(value, reference) == 0 ? 0 : Double.POSITIVE_INFINITY;
        }
        return Math.abs(value - reference);
    }

    private double ownAllowance(long index) {
        return SPREAD_FACTOR * spread(index) + OWN_ERROR_FACTOR * ownError(index);
    }

    /** The unscheduled kernel's error, less what rounding to the output's type explains. */
    private double ownError(long index) {
        if (!plain.type().isFloat()) {
            return distance(plain, index);
        }
        double rounded = plain.type().round(exact.get(index));
        if (Double.compare(plain.get(index), rounded) == 0) {
            return 0;
        }
        double distance = distance(plain, index);
        return Double.isFinite(rounded) ? Math.max(0, distance - Math.abs(rounded - exact.get(index))) : distance;
    }

    /** After the probes: whether the kernel as written leaves the finite numbers where no rounding explains it. */
    boolean overflows() {
        return plain.type().isFloat()
                && indices().anyMatch(index -> Double.isInfinite(ownError(index)) && !isUndecided(index));
    }

    /** Whether a disturbance takes an element into the finite numbers or out of them, as under a root of about zero. */
    private boolean isUndecided(long index) {
        return Double.isInfinite(spread(index));
    }

    /** Whether any element can be compared with a number. */
    boolean hasFinite() {
        return indices()
                .anyMatch(index ->
                        Double.isFinite(exact.get(index)) && Double.isFinite(plain.get(index)) && !isUndecided(index));
    }

    boolean isInfinite() {
        return indices().allMatch(index -> Double.isInfinite(exact.get(index)));
    }

    double typicalSize() {
        return quantile(index -> Math.abs(exact.get(index)));
    }

    /**
     * Whether the reference, in the kernel's own precision, is finite and accurate in most elements. Where it is not, the
     * others may only seem so by chance. A NaN is no sign of that, since half of all inputs may lie outside a domain.
     */
    boolean isMostlyAccurate(EdgeTolerance edgeTolerance) {
        double floor = inaccuracyFloor(edgeTolerance);
        long numbers = typicalIndices()
                .filter(index -> !Double.isNaN(exact.get(index)))
                .count();
        long lost = typicalIndices()
                .filter(index -> !Double.isNaN(exact.get(index)) && !isAccurate(index, floor))
                .count();
        return numbers > 0 && lost <= MAX_LOST * numbers;
    }

    private double inaccuracyFloor(EdgeTolerance edgeTolerance) {
        return INACCURATE * typicalSize() + edgeTolerance.absolute();
    }

    private boolean isAccurate(long index, double floor) {
        if (!exact.type().isFloat()) {
            return spread(index) == 0 && plain.bits(index) == exact.bits(index);
        }
        double value = exact.get(index);
        return Double.isFinite(value)
                && Double.isFinite(plain.get(index))
                && spread(index) + ownError(index) <= INACCURATE * Math.abs(value) + floor;
    }

    long countUndecided() {
        return indices().filter(this::isUndecided).count();
    }

    long countNotFinite() {
        return indices()
                .filter(index -> !Double.isFinite(exact.get(index)) && !isUndecided(index))
                .count();
    }

    /** Whether the output is exact with bits to spare, so that it stays so in any order of summation. */
    boolean isExact() {
        return indices().allMatch(index -> {
            double value = exact.get(index);
            boolean roomy = !exact.type().isFloat()
                    || !Double.isFinite(value)
                    || Long.numberOfTrailingZeros(exact.bits(index)) >= ElementType.F64.precision() - 20;
            return roomy && distance(plain, index) == 0;
        });
    }

    private LongStream indices() {
        return Stripe.indices(exact.count());
    }

    Rule exactly() {
        return new Rule(
                (allowed, index) -> {
                    allowed.lowest().setBits(index, plain.bits(index));
                    allowed.highest().setBits(index, plain.bits(index));
                },
                Optional.of(new Radius(0, 0)));
    }

    Rule usual(Reference.Traits traits, Problem.Tolerance tolerance) {
        if (!exact.type().isFloat()) {
            double typical = quantile(this::spread);
            return new Rule((allowed, index) -> allowInteger(allowed, index, typical), Optional.of(new Radius(0, 0)));
        }
        double perSize = SUM_FACTOR * traits.rounding() * Math.sqrt((double) traits.longestSum());
        // Results that underflow keep no relative precision.
        double underflow =
                traits.rounding() == 0 ? 0 : plain.type() == ElementType.F64 ? Double.MIN_NORMAL : Float.MIN_NORMAL;
        double floor = underflow + perSize * typicalSize() + QUANTILE_TO_LARGEST * quantile(this::ownError);
        boolean derived = tolerance instanceof Problem.Tolerance.Derived;
        Radius common = switch (tolerance) {
            case Problem.Tolerance.Derived(double relative) -> new Radius(floor, perSize + coarseness + relative);
            case Problem.Tolerance.Fixed(double relative, double absolute) -> new Radius(absolute, relative);
        };
        return new Rule(
                (allowed, index) -> {
                    double value = exact.get(index);
                    double own = ownAllowance(index);
                    double radius = common.at(value) + (derived ? own : 0);
                    if (Double.isInfinite(own)) {
                        allowed.allowAnything(index);
                    } else {
                        allowed.lowest().set(index, value - radius);
                        allowed.highest().set(index, value + radius);
                    }
                },
                Optional.of(common));
    }

    /** For an edge case, which judges an element only where the reference is finite and accurate. */
    Rule allButGross(EdgeTolerance edgeTolerance) {
        boolean special = edgeTolerance.set == InputSet.NOT_FINITE;
        boolean judged = special || edgeTolerance.set == InputSet.TIES || isMostlyAccurate(edgeTolerance);
        double inaccuracy = inaccuracyFloor(edgeTolerance);
        double typical = typicalSize();
        Problem.Tolerance tolerance = edgeTolerance.problem.tolerance();
        double relative = edgeTolerance.relative() + coarseness + tolerance.relative();
        double floor = edgeTolerance.absolute()
                + relative * typical
                + quantile(this::spread)
                + QUANTILE_TO_LARGEST * quantile(this::ownError)
                + (tolerance instanceof Problem.Tolerance.Fixed fixed
                        ? fixed.absolute()
                                * (typical > edgeTolerance.usualSize && edgeTolerance.usualSize > 0
                                        ? typical / edgeTolerance.usualSize
                                        : 1)
                        : 0);
        ObjLongConsumer<AllowedValues> element = (allowed, index) -> {
            double value = exact.get(index);
            if (special && !Double.isFinite(value) && spread(index) == 0 && ownError(index) == 0) {
                allowed.lowest().set(index, value);
                allowed.highest().set(index, value);
            } else if (!judged || !isAccurate(index, inaccuracy)) {
                allowed.allowAnything(index);
            } else if (!exact.type().isFloat()) {
                allowInteger(allowed, index, 0);
            } else {
                double radius = ownAllowance(index) + floor + relative * Math.abs(value);
                allowed.lowest().set(index, value - radius);
                allowed.highest().set(index, value + radius);
            }
        };
        return new Rule(element, Optional.of(new Radius(floor, relative)).filter(_ -> judged));
    }

    /**
     * Exact, except where rounding decides a step on the way. Many steps can cancel in a probe by chance, so an element
     * that moves at all may move by the typical spread.
     */
    private void allowInteger(AllowedValues allowed, long index, double typical) {
        double radius = Math.max(spread(index), distance(plain, index));
        if (radius == 0) {
            allowed.lowest().setBits(index, exact.bits(index));
            allowed.highest().setBits(index, exact.bits(index));
            return;
        }
        ElementType type = exact.type();
        BigInteger value =
                type == ElementType.BOOL ? BigInteger.valueOf(exact.integer(index)) : new BigInteger(exact.text(index));
        BigInteger steps = new BigDecimal(Math.max(radius, typical)).toBigInteger();
        allowed.lowest()
                .setBits(index, value.subtract(steps).max(type.minimum()).longValue());
        allowed.highest().setBits(index, value.add(steps).min(type.maximum()).longValue());
    }

    /** Of the finite values that a property has at some number of elements. */
    static double quantile(LongToDoubleFunction property, long count) {
        LongStream chosen =
                count <= SAMPLED ? LongStream.range(0, count) : new SplittableRandom(0).longs(SAMPLED, 0, count);
        double[] values =
                chosen.mapToDouble(property).filter(Double::isFinite).sorted().toArray();
        return values.length == 0 ? 0 : values[(int) (QUANTILE * (values.length - 1))];
    }
}
