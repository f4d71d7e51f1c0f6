package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Tensor;
import java.io.Serializable;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * How seeded inputs are drawn.
 *
 * @param magnitude floats lie within this of zero
 * @param density for whole-numbered floats the share that are not zero, or 0 for floats of any value
 * @param lowest integers lie in [lowest, limit), as far as their type goes
 */
record Recipe(double magnitude, double density, int lowest, int limit) implements Serializable {
    /** Integers may be divisors, so narrower ranges follow the usual one. */
    private static final List<Recipe> ORDINARY = List.of(
            new Recipe(1, 0, 0, 8),
            new Recipe(1, 0, 1, 8),
            new Recipe(1, 0, 0, 2),
            new Recipe(1, 0, 1, 2),
            new Recipe(1, 0, 0, 1));

    /** Integers use all of a byte, which may hold two weights. */
    static Recipe ofWeight(double bound) {
        return new Recipe(bound, 0, -128, 256);
    }

    /** The recipes to try for a set, in order, until the reference gives a usable result. */
    static List<Recipe> fallbacks(InputSet set) {
        return switch (set) {
            case INTEGERS ->
                Stream.concat(
                                Stream.of(new Recipe(3, 1, 0, 2)),
                                DoubleStream.of(1, 0.5, 0.2, 0.05, 0.01)
                                        .mapToObj(density -> new Recipe(1, density, 0, 2)))
                        .toList();
            case SPIKES ->
                Stream.concat(Stream.of(new Recipe(1, 0, -4, 8)), ORDINARY.stream())
                        .toList();
            case LARGE ->
                Stream.concat(
                                Stream.of(new Recipe(100, 0, -128, 256)),
                                ORDINARY.stream().map(recipe -> new Recipe(100, 0, recipe.lowest, recipe.limit)))
                        .toList();
            default -> ORDINARY;
        };
    }

    void fill(Elements elements, Contents contents, InputSet set, SplittableRandom random) {
        ElementType type = elements.type();
        switch (contents) {
            case Contents.Given(Tensor tensor) ->
                elements.memory().copyFrom(tensor.elements().memory());
            case Contents.Size(long size) -> elements.setBits(0, size);
            case Contents.Range(double low, double high) -> {
                for (long index = 0, count = elements.count(); index < count; index++) {
                    double share = random.nextDouble();
                    double value = low * (1 - share) + high * share;
                    elements.set(
                            index,
                            type.isFloat() ? value : Math.clamp(Math.floor(value), low, Math.max(low, high - 1)));
                }
            }
            case Contents.Seeded _ -> {
                if (elements.count() == 1) {
                    elements.set(0, scalar(type, set, random));
                } else if (type.isFloat()) {
                    Stripe.fill(elements.count(), random, (stripe, own) -> {
                        for (long index = stripe.from(); index < stripe.to(); index++) {
                            elements.set(index, real(own));
                        }
                    });
                } else {
                    Contents.Range range = integers(type);
                    IntegerInputs.uniform(elements, (int) range.low(), (int) range.high(), random);
                }
            }
        }
    }

    /** A lone value may choose a branch, count a loop or scale everything, so it is small and, if it can be, not 0. */
    private double scalar(ElementType type, InputSet set, SplittableRandom random) {
        boolean other = set == InputSet.FRESH;
        if (type == ElementType.BOOL) {
            return other ? 0 : 1;
        }
        if (type.isFloat()) {
            return density > 0 ? 1 : (other ? -1 : 1) * random.nextDouble(0.25, 1);
        }
        return limit == 1 ? 0 : random.nextInt(1, Math.min(limit, 8));
    }

    private double real(SplittableRandom random) {
        if (density == 0) {
            return random.nextDouble(-magnitude, magnitude);
        }
        return random.nextDouble() < density
                ? (random.nextBoolean() ? 1 : -1) * random.nextInt(1, (int) magnitude + 1)
                : 0;
    }

    /** The part of this recipe's integers that a type holds. */
    Contents.Range integers(ElementType type) {
        if (type == ElementType.BOOL) {
            return new Contents.Range(0, 2);
        }
        return new Contents.Range(
                type.isSigned() ? lowest : Math.max(lowest, 0), type == ElementType.I8 ? Math.min(limit, 128) : limit);
    }
}
