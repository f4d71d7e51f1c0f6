package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Elements;
import dev.hone.model.Reference;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * All that decides what one input of a fixture holds. Fixtures keep this and not the values, and those with equal recipes
 * share one buffer.
 *
 * @param taken whether the input reaches the oracle
 * @param tensor how many drawn tensors precede it
 * @param file has its values, if they are given
 */
record InputRecipe(
        Input input,
        Draw draw,
        double scale,
        Inputs.Attempt attempt,
        boolean taken,
        int tensor,
        Reference.Traits traits,
        String file)
        implements Serializable {
    /** A second value for a float keeps its sign and stays within [0, 1] if it was, as a rate or an epsilon must. */
    private static final double OTHER_FACTOR = 0.625;

    void fill(Elements elements) {
        InputSet set = draw.set();
        // Other rounds of the timed inputs, and outliers in them, differ only where they must.
        SplittableRandom seeds = new SplittableRandom(
                set == InputSet.UNREAD ? InputSet.RANDOM.seed : set.seed + (set.isEdgeCase() ? draw.round() : 0));
        SplittableRandom random =
                Stream.generate(seeds::split).skip(input.index()).findFirst().orElseThrow();
        Recipe recipe = attempt.recipe();
        boolean free = input.isDrawn() || (attempt.varied() && input.hasTestValue() && taken);
        if (set == InputSet.SPIKES && input.count() > 1 && input.isDrawn()) {
            new Spikes(traits, draw.round()).fill(elements, tensor, input.range(), recipe, random);
        } else if (free && input.type().isInteger()) {
            drawIntegers(elements, random);
        } else {
            // Sums of products are defined everywhere, so the exact check may leave the values that the user chose.
            // It may not where the reference has its own copy of a value.
            boolean exact = set == InputSet.INTEGERS && input.type().isFloat() && taken;
            if (exact || input.isDrawn() || input.isSize()) {
                recipe.fill(elements, exact ? new Contents.Seeded() : input.contents(), set, random);
            } else {
                RawFiles.read(Path.of(file), elements.memory());
            }
            if (free && input.hasTestValue()) {
                vary(elements);
            }
        }
        if (free && draw.targets(input.index())) {
            addEdgeCase(elements, random);
        } else if (set == InputSet.UNREAD && draw.round() >= Outliers.ALONE && input.isDrawn()) {
            clear(elements);
        }
    }

    private void clear(Elements elements) {
        Contents.Range ends = input.ends(1);
        elements.set(0, Math.clamp(0.0, ends.low(), ends.high()));
        elements.repeatFirst();
    }

    private void drawIntegers(Elements elements, SplittableRandom random) {
        boolean nonZero = attempt.recipe().lowest() > 0;
        if (input.range().orElse(null) instanceof Contents.Range(double low, double high)) {
            boolean skipsZero = nonZero && low == 0 && high > 1 && !(input.contents() instanceof Contents.Range);
            IntegerInputs.cover(elements, input, skipsZero ? 1 : low, Math.max(low, high - 1), draw, random);
        } else if (draw.set() == InputSet.WIDE) {
            IntegerInputs.widen(elements, draw.round(), nonZero, random);
        } else {
            attempt.recipe().fill(elements, new Contents.Seeded(), draw.set(), random);
        }
    }

    private void addEdgeCase(Elements elements, SplittableRandom random) {
        InputSet set = draw.set();
        if (set == InputSet.THRESHOLDS && draw.round() == Draw.LONE) {
            clear(elements);
            elements.set(random.nextLong(elements.count()), draw.values().getFirst());
        } else if (set == InputSet.ENDS && input.isMask()) {
            IntegerInputs.mask(elements, draw.round(), random);
        } else if (set == InputSet.THRESHOLDS) {
            List<Double> values = draw.values();
            // Integers keep some of their usual values, so that a sentinel stands among real indices.
            boolean mixed = input.type().isInteger() && elements.count() > 2L * values.size();
            for (long index = 0; index < elements.count(); index++) {
                if (index < values.size() || !mixed || random.nextBoolean()) {
                    elements.set(
                            index, values.get(index < values.size() ? (int) index : random.nextInt(values.size())));
                }
            }
        } else if (set == InputSet.UNREAD) {
            Outliers.fill(elements, input, draw.unread().orElseThrow().elements(), draw.round(), scale, random);
        } else if (FloatInputs.serves(set) && (input.isFloatTensor() || draw.input() == input.index())) {
            FloatInputs.fill(elements, input, draw, scale, random);
        }
    }

    /** Bools flip in one set only, so that the other has new floats under the same branches. */
    private void vary(Elements scalar) {
        double value = scalar.get(0);
        if (scalar.type().isFloat() && (draw.set() == InputSet.FRESH || draw.set() == InputSet.LARGE)) {
            scalar.set(0, value == 0 ? OTHER_FACTOR : value * OTHER_FACTOR);
        } else if (draw.set() == InputSet.FRESH) {
            scalar.set(0, 1 - value);
        }
    }
}
