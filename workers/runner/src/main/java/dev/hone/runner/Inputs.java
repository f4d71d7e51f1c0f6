package dev.hone.runner;

import dev.hone.model.Problem;
import dev.hone.model.Reference;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Chooses the inputs of one fixture. */
final class Inputs {
    /** One way to draw them. With {@code varied}, scalars leave their test values where that is safe. */
    record Attempt(Recipe recipe, boolean varied) implements Serializable {}

    private static final Attempt USUAL =
            new Attempt(Recipe.fallbacks(InputSet.RANDOM).getFirst(), false);

    private final Draw draw;
    private final InputSet set;
    private final OracleRun oracle;
    private final List<Input> inputs;
    private final Reference.Traits traits;
    private final GivenFiles given;

    Inputs(Problem problem, Draw draw, OracleRun oracle, GivenFiles given) {
        this.draw = draw;
        this.oracle = oracle;
        this.given = given;
        set = draw.set();
        inputs = Input.of(problem);
        traits = problem.oracle().traits();
    }

    /** The scales to try, in order, until the oracle's result is one to judge by. Most sets have no use for one. */
    List<Double> scales() {
        return switch (set) {
            case HUGE -> FloatInputs.hugeExponents(traits.degree());
            case UNREAD -> List.of(Outliers.MAGNITUDE, 1.0);
            default -> List.of(1.0);
        };
    }

    /** What to try at each scale, in order, until the oracle accepts the inputs. */
    List<Attempt> attempts() {
        boolean varies = !set.isForTrials() && inputs.stream().anyMatch(this::canVary);
        List<Recipe> fallbacks =
                set == InputSet.SPIKES ? new Spikes(traits, draw.round()).fallbacks() : Recipe.fallbacks(set);
        boolean fixed = set != InputSet.INTEGERS
                && inputs.stream().noneMatch(input -> input.type().isInteger() && !input.isSize());
        return (varies ? Stream.of(true, false) : Stream.of(false))
                .flatMap(varied -> fallbacks.stream()
                        .limit(fixed ? 1 : fallbacks.size())
                        .map(recipe -> new Attempt(recipe, varied)))
                .toList();
    }

    /** An input that holds what it does in the first draw has that draw's recipe, so that the two share its memory. */
    List<InputRecipe> recipes(double scale, Attempt attempt) {
        List<InputRecipe> recipes = new ArrayList<>();
        boolean first = attempt.recipe.equals(attempts().getFirst().recipe);
        for (Input input : inputs) {
            Optional<Recipe> weight = input.weightBound()
                    .filter(_ -> keepsWeight(input) && (first || input.type().isFloat()))
                    .map(Recipe::ofWeight);
            if (weight.isPresent()) {
                recipes.add(
                        recipe(input, set == InputSet.FRESH ? draw : Draw.FIRST, 1, new Attempt(weight.get(), false)));
            } else if (!input.varies()
                    && !(set == InputSet.INTEGERS && input.type().isFloat())) {
                recipes.add(recipe(input, Draw.FIRST, 1, USUAL));
            } else {
                recipes.add(
                        recipe(input, set == InputSet.RANDOM && !input.isSwept() ? Draw.FIRST : draw, scale, attempt));
            }
        }
        return List.copyOf(recipes);
    }

    /** Larger or lopsided weights make a deep model so sensitive to rounding that any result would pass. */
    private boolean keepsWeight(Input input) {
        return set != InputSet.INTEGERS
                && draw.input() != input.index()
                && !(set == InputSet.WIDE && input.type().isInteger());
    }

    private InputRecipe recipe(Input input, Draw from, double scale, Attempt attempt) {
        int tensors = (int) inputs.stream()
                .limit(input.index())
                .filter(each -> each.count() > 1 && each.isDrawn())
                .count();
        return new InputRecipe(
                input,
                from,
                scale,
                attempt,
                oracle.takes(input.index()),
                tensors,
                traits,
                given.file(input.index()).toString());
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
