package dev.hone.tuner.report;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import dev.hone.codegen.schedule.Scheduler;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Winner;
import dev.hone.tuner.search.Configuration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** One configuration for all of a kernel's shapes, and what it costs at each beside that shape's own winner. */
record SharedConfiguration(Configuration configuration, List<Cost> costs) {
    /** Each one is estimated at every shape. */
    private static final int MAX_WINNERS = 64;

    /** It takes {@code ratio} times as long as the shape's winner. */
    record Cost(String shape, double ratio, boolean measured) {}

    /**
     * The cheapest of the winners and of the configurations that every shape has tried. If its cost is partly an
     * estimate, the cheapest that was measured everywhere follows. Empty if none is known to suit all the shapes.
     */
    static List<SharedConfiguration> best(List<Assessment> shapes) {
        if (shapes.size() < 2) {
            return List.of();
        }
        List<Shape> judges = shapes.stream().map(Shape::new).toList();
        Stream<Configuration> winners = judges.stream()
                .map(shape -> new Configuration(shape.winner().configuration()))
                .distinct()
                .limit(MAX_WINNERS);
        Stream<Configuration> common = shapes.getFirst().study().trials().stream()
                .filter(trial -> !isUnscheduled(trial.configuration()))
                .filter(trial -> shapes.stream()
                        .allMatch(shape -> shape.trial(trial.configuration()).isPresent()))
                .map(trial -> new Configuration(trial.configuration()));
        List<SharedConfiguration> ranked = Stream.concat(winners, common)
                .map(configuration -> new SharedConfiguration(
                        configuration,
                        judges.stream()
                                .flatMap(shape -> shape.cost(configuration).stream())
                                .toList()))
                .filter(shared -> shared.costs.size() == shapes.size())
                .toList();
        Comparator<SharedConfiguration> cheapest =
                Comparator.comparingDouble(SharedConfiguration::mean).thenComparing(shared -> !shared.isMeasured());
        return Stream.of(
                        ranked.stream().min(cheapest),
                        ranked.stream().filter(SharedConfiguration::isMeasured).min(cheapest))
                .flatMap(Optional::stream)
                .distinct()
                .toList();
    }

    /** Every search tries it, and nobody would choose it unless it had won. */
    private static boolean isUnscheduled(Map<String, String> configuration) {
        return configuration.entrySet().containsAll(CpuScheduler.UNSCHEDULED.entrySet());
    }

    /** Whether it is made of the default's knobs, as neither the unscheduled kernel nor an assembly of stages is. */
    private static boolean isModelled(Map<String, String> configuration) {
        return !isUnscheduled(configuration) && !configuration.entrySet().containsAll(Scheduler.BY_STAGE.entrySet());
    }

    /** A shape with a winner, and the combinations of the user's own values that passed there. */
    private record Shape(Assessment assessment, Set<String> variants) {
        Shape(Assessment assessment) {
            this(
                    assessment,
                    assessment.study().trials().stream()
                            .filter(trial -> trial.outcome() instanceof Outcome.Measured)
                            .map(trial -> Assessment.text(new Configuration(trial.configuration()).variant()))
                            .collect(toSet()));
        }

        Winner winner() {
            return assessment.study().winner().orElseThrow();
        }

        /** A lead over the winner is noise, or the final would have shown it. */
        Optional<Cost> cost(Configuration wanted) {
            Configuration here = adapt(wanted);
            Optional<StoredTrial> trial = assessment.trial(wanted.values()).or(() -> assessment.trial(here.values()));
            return trial.map(assessment::slowdown)
                    .orElseGet(() -> estimate(here))
                    .map(ratio ->
                            new Cost(assessment.study().subject().shape(), Math.max(1, ratio), trial.isPresent()));
        }

        /** As with {@code --set}, a knob that it leaves out takes its default. */
        private Configuration adapt(Configuration wanted) {
            if (!isModelled(wanted.values())) {
                return wanted;
            }
            Configuration defaults =
                    new Configuration(assessment.study().facts().defaults());
            return defaults.with(Maps.filterKeys(wanted.values(), defaults.values()::containsKey));
        }

        /** Constraints may forbid the user's values at this shape, so only knobs are guessed at. */
        private Optional<Double> estimate(Configuration here) {
            // Against a winner that the model does not know, it is held to the default.
            Map<String, String> anchor = !isModelled(winner().configuration())
                    ? assessment.study().facts().defaults()
                    : winner().configuration();
            return assessment
                    .effects()
                    .filter(_ -> variants.contains(Assessment.text(here.variant())) && isModelled(here.values()))
                    .flatMap(effects -> assessment
                            .trial(anchor)
                            .flatMap(assessment::slowdown)
                            .map(known -> known * effects.ratio(here.values(), anchor)));
        }
    }

    /** Geometric. */
    double mean() {
        return Math.exp(costs.stream()
                .mapToDouble(cost -> Math.log(cost.ratio))
                .average()
                .orElseThrow());
    }

    double worst() {
        return costs.stream().mapToDouble(Cost::ratio).max().orElseThrow();
    }

    boolean isMeasured() {
        return costs.stream().allMatch(Cost::measured);
    }
}
