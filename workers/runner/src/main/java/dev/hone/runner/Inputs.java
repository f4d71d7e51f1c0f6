package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Elements;
import dev.hone.model.Problem;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Draws the inputs of one fixture. */
final class Inputs {
    /** A second value for a float keeps its sign and stays within [0, 1] if it was, as a rate or an epsilon must. */
    private static final double OTHER_FACTOR = 0.625;

    /** One way to draw them. With {@code varied}, scalars leave their test values where that is safe. */
    record Attempt(Recipe recipe, boolean varied) {}

    private final Problem problem;
    private final InputSet set;
    private final Consultation oracle;
    private final List<Signature.Parameter> parameters;
    private final Spikes spikes;

    Inputs(Problem problem, Fixture fixture, Consultation oracle) {
        this.problem = problem;
        this.oracle = oracle;
        set = fixture.set();
        parameters = problem.signature().having(Role::isInput);
        spikes = new Spikes(problem.oracle().traits(), fixture.round());
    }

    /** What to try, in order, until the oracle gives a usable result. */
    List<Attempt> attempts() {
        boolean varies =
                (set == InputSet.FRESH || set == InputSet.LARGE) && testValues().anyMatch(this::canVary);
        List<Recipe> ladder = set == InputSet.SPIKES ? spikes.ladder() : Recipe.ladder(set);
        return (varies ? Stream.of(true, false) : Stream.of(false))
                .flatMap(varied -> ladder.stream().map(recipe -> new Attempt(recipe, varied)))
                .toList();
    }

    void draw(List<Elements> inputs, Attempt attempt) {
        SplittableRandom random = new SplittableRandom(set.seed);
        int tensors = 0;
        for (int index = 0; index < inputs.size(); index++) {
            Elements input = inputs.get(index);
            // Sums of products are defined everywhere, so the exact check may leave the values that the user chose. It
            // may not where the reference has its own copy of a value.
            Contents contents = set == InputSet.INTEGERS && input.type().isFloat() && oracle.takes(index)
                    ? new Contents.Seeded()
                    : problem.contents().get(index);
            if (set == InputSet.SPIKES && input.count() > 1 && !(contents instanceof Contents.Given)) {
                spikes.fill(input, tensors++, contents, attempt.recipe, random.split());
            } else {
                attempt.recipe.fill(input, contents, set, random.split());
            }
            if (attempt.varied && isTestValue(index) && canVary(index)) {
                vary(input);
            }
        }
    }

    /** Bools flip in one set only, so that the other has new floats under the same branches. */
    private void vary(Elements scalar) {
        double value = scalar.get(0);
        if (scalar.type().isFloat()) {
            scalar.set(0, value == 0 ? OTHER_FACTOR : value * OTHER_FACTOR);
        } else if (set == InputSet.FRESH) {
            scalar.set(0, 1 - value);
        }
    }

    /** Names the parameters of the exported function that meet one value only. */
    List<String> warnings(Attempt attempt) {
        if (set != InputSet.FRESH) {
            return List.of();
        }
        return testValues()
                .filter(index -> !attempt.varied || !canVary(index))
                .mapToObj(
                        index -> "callers may pass any %s, and only its test value is checked; %s"
                                .formatted(
                                        parameters.get(index).name(),
                                        oracle.takes(index)
                                                ? "vary it with buffers.%s.range, or fix it with a string in args"
                                                        .formatted(parameters
                                                                .get(index)
                                                                .name())
                                                : "give the reference a parameter of that name, or fix it with a string in args"))
                .toList();
    }

    private IntStream testValues() {
        return IntStream.range(0, parameters.size()).filter(this::isTestValue);
    }

    private boolean isTestValue(int index) {
        return parameters.get(index).isScalar() && problem.contents().get(index) instanceof Contents.Given;
    }

    /** An integer may be a size or an index, and no other value is known to be valid. */
    private boolean canVary(int index) {
        return oracle.takes(index) && !parameters.get(index).type().element().isInteger();
    }
}
