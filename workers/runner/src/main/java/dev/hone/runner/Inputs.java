package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Elements;
import dev.hone.model.Problem;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Draws the inputs of one fixture. */
final class Inputs {
    /** A second value for a float keeps its sign and stays within [0, 1] if it was, as a rate or an epsilon must. */
    private static final double OTHER_FACTOR = 0.625;

    /** One way to draw them. With {@code varied}, scalars leave their test values where that is safe. */
    record Attempt(Recipe recipe, boolean varied) {}

    private final Draw draw;
    private final InputSet set;
    private final OracleRun oracle;
    private final List<Input> inputs;
    private final Spikes spikes;
    private final double degree;

    Inputs(Problem problem, Draw draw, OracleRun oracle) {
        this.draw = draw;
        this.oracle = oracle;
        set = draw.set();
        inputs = Input.of(problem);
        spikes = new Spikes(problem.oracle().traits(), draw.round());
        degree = problem.oracle().traits().degree();
    }

    /** The scales to try, in order, until the oracle's result is one to judge by. Most sets have no use for one. */
    List<Double> scales() {
        return switch (set) {
            case HUGE -> FloatInputs.hugeExponents(degree);
            case UNREAD -> List.of(Outliers.MAGNITUDE, 1.0);
            default -> List.of(1.0);
        };
    }

    /** What to try at each scale, in order, until the oracle accepts the inputs. */
    List<Attempt> attempts() {
        boolean varies = !set.isForTrials() && inputs.stream().anyMatch(this::canVary);
        List<Recipe> fallbacks = set == InputSet.SPIKES ? spikes.fallbacks() : Recipe.fallbacks(set);
        boolean fixed = set != InputSet.INTEGERS
                && inputs.stream().noneMatch(input -> input.type().isInteger());
        return (varies ? Stream.of(true, false) : Stream.of(false))
                .flatMap(varied -> fallbacks.stream()
                        .limit(fixed ? 1 : fallbacks.size())
                        .map(recipe -> new Attempt(recipe, varied)))
                .toList();
    }

    void draw(List<Elements> buffers, double scale, Attempt attempt) {
        // Other rounds of the timed inputs, and outliers in them, differ only where they must.
        SplittableRandom seeds = new SplittableRandom(
                set == InputSet.UNREAD ? InputSet.RANDOM.seed : set.seed + (set.isEdgeCase() ? draw.round() : 0));
        int tensors = 0;
        for (Input input : inputs) {
            Elements elements = buffers.get(input.index());
            SplittableRandom random = seeds.split();
            boolean free = input.isDrawn() || (attempt.varied && canVary(input));
            if (set == InputSet.SPIKES && input.count() > 1 && input.isDrawn()) {
                spikes.fill(elements, tensors++, input.range(), attempt.recipe, random);
            } else if (free && input.type().isInteger()) {
                drawIntegers(elements, input, attempt.recipe, random);
            } else {
                // Sums of products are defined everywhere, so the exact check may leave the values that the user chose.
                // It may not where the reference has its own copy of a value.
                boolean exact = set == InputSet.INTEGERS && input.type().isFloat() && oracle.takes(input.index());
                attempt.recipe.fill(elements, exact ? new Contents.Seeded() : input.contents(), set, random);
                if (free && input.hasTestValue()) {
                    vary(elements);
                }
            }
            if (free && draw.targets(input.index())) {
                addEdgeCase(elements, input, scale, random);
            } else if (set == InputSet.UNREAD && draw.round() >= Outliers.ALONE && input.isDrawn()) {
                clear(elements, input);
            }
        }
    }

    private static void clear(Elements elements, Input input) {
        Contents.Range ends = input.ends(1);
        elements.set(0, Math.clamp(0.0, ends.low(), ends.high()));
        elements.repeatFirst();
    }

    private void drawIntegers(Elements elements, Input input, Recipe recipe, SplittableRandom random) {
        boolean nonZero = recipe.lowest() > 0;
        if (input.range().orElse(null) instanceof Contents.Range(double low, double high)) {
            boolean skipsZero = nonZero && low == 0 && high > 1 && !(input.contents() instanceof Contents.Range);
            IntegerInputs.cover(elements, input, skipsZero ? 1 : low, Math.max(low, high - 1), draw, random);
        } else if (set == InputSet.WIDE) {
            IntegerInputs.widen(elements, draw.round(), nonZero, random);
        } else {
            recipe.fill(elements, new Contents.Seeded(), set, random);
        }
    }

    private void addEdgeCase(Elements elements, Input input, double scale, SplittableRandom random) {
        if (set == InputSet.THRESHOLDS && draw.round() == Draw.LONE) {
            clear(elements, input);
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
        if (scalar.type().isFloat() && (set == InputSet.FRESH || set == InputSet.LARGE)) {
            scalar.set(0, value == 0 ? OTHER_FACTOR : value * OTHER_FACTOR);
        } else if (set == InputSet.FRESH) {
            scalar.set(0, 1 - value);
        }
    }

    /** Names the parameters of the exported function that meet one value only. */
    List<String> warnings(Attempt attempt) {
        return inputs.stream()
                .filter(input -> set == InputSet.FRESH && input.hasTestValue() && !(attempt.varied && canVary(input)))
                .map(input ->
                        "callers may pass any %s, and only its test value is checked; %s, or make it a constant with a string in args"
                                .formatted(
                                        input.parameter().name(),
                                        oracle.takes(input.index())
                                                ? "vary it with buffers.%s.range"
                                                        .formatted(input.parameter()
                                                                .name())
                                                : "give the reference a parameter of that name"))
                .toList();
    }

    private boolean canVary(Input input) {
        return input.hasTestValue() && oracle.takes(input.index());
    }
}
