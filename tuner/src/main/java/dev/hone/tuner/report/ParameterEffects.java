package dev.hone.tuner.report;

import com.google.common.math.Stats;
import com.google.common.primitives.Doubles;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import dev.hone.tuner.report.AdditiveFit.Sample;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Estimates what each parameter does to the time, the others being equal. A search changes several at once and favours
 * good values, so plain averages would mislead. The model knows no interactions, and is scored on trials that it has not
 * seen.
 */
final class ParameterEffects {
    private static final int MAX_SAMPLES = 2000;
    private static final int FOLDS = 5;
    static final int MIN_TO_SCORE = 2 * FOLDS;
    private static final List<Double> SHRINKAGES = List.of(0.05, 0.5, 3.0);

    /** A model that explains less of the variance is little better than none. */
    static final double RELIABLE = 0.3;

    /** The worst value of a parameter takes {@code ratio} times as long as its best. */
    record Influence(String name, String best, String worst, double ratio) {}

    private final List<String> names;
    private final List<List<String>> values;
    private final List<Sample> samples;
    private final AdditiveFit fit;
    private final OptionalDouble explained;

    private ParameterEffects(List<StoredTrial> trials, List<String> names) {
        this.names = names;
        values = names.stream().map(name -> valuesOf(trials, name)).toList();
        samples = trials.stream()
                .map(trial -> new Sample(
                        indices(trial.configuration()), Math.log(((Outcome.Measured) trial.outcome()).score())))
                .toList();
        double variance =
                Stats.of(samples.stream().mapToDouble(Sample::logTime)).populationVariance();
        List<Double> errors = samples.size() < MIN_TO_SCORE || variance == 0
                ? List.of()
                : SHRINKAGES.stream().map(this::heldOutError).toList();
        fit = fit(samples, SHRINKAGES.get(errors.isEmpty() ? 0 : errors.indexOf(Collections.min(errors))));
        explained = errors.stream()
                .mapToDouble(error -> Math.max(0, 1 - error / variance))
                .max();
    }

    /** Empty if no parameter varies among the trials that passed. */
    static Optional<ParameterEffects> of(Study study) {
        List<StoredTrial> trials = new ArrayList<>(study.trials().stream()
                .filter(trial -> trial.outcome() instanceof Outcome.Measured)
                // The unscheduled kernel has no knobs to compare.
                .filter(trial -> trial.configuration()
                        .keySet()
                        .equals(study.facts().defaults().keySet()))
                .toList());
        Collections.shuffle(trials, new Random(0));
        List<StoredTrial> drawn = trials.subList(0, Math.min(trials.size(), MAX_SAMPLES));
        List<String> varied = study.facts().defaults().keySet().stream()
                .filter(name -> valuesOf(drawn, name).size() > 1)
                .toList();
        return varied.isEmpty() ? Optional.empty() : Optional.of(new ParameterEffects(drawn, varied));
    }

    private static List<String> valuesOf(List<StoredTrial> trials, String name) {
        return trials.stream()
                .map(trial -> trial.configuration().getOrDefault(name, ""))
                .distinct()
                .toList();
    }

    private AdditiveFit fit(List<Sample> some, double shrinkage) {
        return new AdditiveFit(some, values.stream().mapToInt(List::size).toArray(), shrinkage);
    }

    /** The mean square, with each sample predicted by a fit that lacks it. */
    private double heldOutError(double shrinkage) {
        double sum = 0;
        for (int fold = 0; fold < FOLDS; fold++) {
            int from = fold * samples.size() / FOLDS;
            int to = (fold + 1) * samples.size() / FOLDS;
            List<Sample> others = new ArrayList<>(samples);
            others.subList(from, to).clear();
            AdditiveFit without = fit(others, shrinkage);
            for (Sample sample : samples.subList(from, to)) {
                sum += Math.pow(without.predict(sample.values()) - sample.logTime(), 2);
            }
        }
        return sum / samples.size();
    }

    int trials() {
        return samples.size();
    }

    /** The part of the variance of unseen trials that it predicts. Empty if they are too few to tell. */
    OptionalDouble explained() {
        return explained;
    }

    boolean isReliable() {
        return explained.orElse(0) >= RELIABLE;
    }

    /** The strongest first. */
    List<Influence> influences() {
        return IntStream.range(0, names.size())
                .mapToObj(this::influence)
                .sorted(Comparator.comparingDouble(Influence::ratio).reversed())
                .toList();
    }

    private Influence influence(int parameter) {
        List<String> own = values.get(parameter);
        List<Double> effects = IntStream.range(0, own.size())
                .mapToObj(value -> fit.effect(parameter, value))
                .toList();
        double min = Collections.min(effects);
        double max = Collections.max(effects);
        return new Influence(
                names.get(parameter),
                own.get(effects.indexOf(min)),
                own.get(effects.lastIndexOf(max)),
                Math.exp(max - min));
    }

    /** How many times as long one configuration takes as another. A word that was not tried counts as an average one. */
    double ratio(Map<String, String> configuration, Map<String, String> other) {
        return Math.exp(fit.predict(indices(configuration)) - fit.predict(indices(other)));
    }

    private int[] indices(Map<String, String> configuration) {
        return IntStream.range(0, names.size())
                .map(parameter -> nearest(values.get(parameter), configuration.getOrDefault(names.get(parameter), "")))
                .toArray();
    }

    /** Shapes offer different block sizes, so a number that was not tried counts as the nearest that was. */
    private static int nearest(List<String> tried, String value) {
        int exact = tried.indexOf(value);
        Double number = exact >= 0 ? null : Doubles.tryParse(value);
        if (number == null) {
            return exact;
        }
        return tried.stream()
                .filter(each -> Doubles.tryParse(each) != null)
                .min(Comparator.comparingDouble(each -> Math.abs(Double.parseDouble(each) - number)))
                .map(tried::indexOf)
                .orElse(-1);
    }
}
