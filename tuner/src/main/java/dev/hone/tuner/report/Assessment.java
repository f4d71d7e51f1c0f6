package dev.hone.tuner.report;

import com.google.common.base.Suppliers;
import dev.hone.model.Oracle;
import dev.hone.model.Outcome;
import dev.hone.model.StageProfile;
import dev.hone.results.Ceiling;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import dev.hone.results.Winner;
import dev.hone.results.Workload;
import dev.hone.tuner.roofline.Roofline;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.function.Supplier;

/** What one study shows. */
final class Assessment {
    /** The part of a ceiling's rate that the winner reaches. */
    record Share(Ceiling ceiling, double part) {}

    private final Study study;
    private final Optional<Roofline> roofline;
    private final List<StageProfile> stages;
    private final Map<String, StoredTrial> byConfiguration = new HashMap<>();
    private final Supplier<Optional<ParameterEffects>> effects;

    /** @param stages the winner's profile, or none */
    Assessment(Study study, Optional<Roofline> roofline, List<StageProfile> stages) {
        this.study = study;
        this.stages = stages;
        this.roofline = roofline;
        study.trials().forEach(trial -> byConfiguration.put(text(trial.configuration()), trial));
        // Several configurations can give one code, so the winner's need not be the one that its trial was stored with.
        study.winner()
                .ifPresent(winner -> study.trials().stream()
                        .filter(trial -> trial.key().equals(winner.key()))
                        .forEach(trial -> byConfiguration.put(text(winner.configuration()), trial)));
        effects = Suppliers.memoize(() -> ParameterEffects.of(study));
    }

    /** Equal for equal configurations. Their own hash codes are sums, which collide by the thousand in a large search. */
    static String text(Map<String, String> configuration) {
        return new TreeMap<>(configuration).toString();
    }

    Study study() {
        return study;
    }

    boolean isAnchor() {
        return study.subject().isAnchor();
    }

    /** Empty unless the model has passed its test. */
    Optional<ParameterEffects> effects() {
        return effects.get().filter(ParameterEffects::isReliable);
    }

    /** The model, if it failed its test or had too few trials for one. */
    Optional<ParameterEffects> unreliableEffects() {
        return effects.get().filter(model -> !model.isReliable());
    }

    /** The command that builds, checks and times a configuration again. */
    String command(SequencedMap<String, String> configuration) {
        return Reproduction.of(study.facts()).command(configuration);
    }

    Optional<StoredTrial> trial(Map<String, String> configuration) {
        return Optional.ofNullable(byConfiguration.get(text(configuration)));
    }

    Optional<StoredTrial> defaultTrial() {
        return trial(study.facts().defaults());
    }

    long rejected() {
        return study.trials().stream()
                .filter(trial -> trial.outcome() instanceof Outcome.Rejected)
                .count();
    }

    Optional<CandidateStatus> defaultStatus() {
        return defaultTrial().map(trial -> CandidateStatus.of(trial, study));
    }

    /** How many times as long the default took as the winner in their final. Scores from the search are no measure of it. */
    Optional<Double> gain() {
        return defaultTrial().flatMap(this::slowdownInFinal);
    }

    /** How many times as long a trial takes as the winner: in the final if it was there, and otherwise in the search. */
    Optional<Double> slowdown(StoredTrial trial) {
        return slowdownInFinal(trial)
                .or(() -> study.winner()
                        .flatMap(winner -> trial(winner.configuration()))
                        .flatMap(Assessment::score)
                        .flatMap(best -> score(trial).map(own -> own / best)));
    }

    /** The ratio of the two medians that the report shows, so that it cannot disagree with them. */
    private Optional<Double> slowdownInFinal(StoredTrial trial) {
        return study.decision()
                .flatMap(decision -> decision.finalist(trial.key()))
                .flatMap(StoredTrial::measured)
                .map(own -> own.medianNanos() / winnerNanos());
    }

    private static Optional<Double> score(StoredTrial trial) {
        return trial.measured().map(Outcome.Measured::score);
    }

    /** The median of the winner, which must exist. */
    double winnerNanos() {
        return study.winner().orElseThrow().measured().medianNanos();
    }

    Optional<Share> share() {
        return workload()
                .filter(_ -> study.winner().isPresent())
                .flatMap(work ->
                        roofline.flatMap(roof -> roof.bound(work, study.facts().cache())))
                .map(bound -> new Share(bound.ceiling(), bound.nanos() / winnerNanos()));
    }

    Optional<Breakdown> breakdown() {
        return stages.isEmpty()
                ? Optional.empty()
                : Optional.of(Breakdown.of(
                        stages, winnerNanos(), roofline, study.facts().cache()));
    }

    Optional<Workload> workload() {
        return study.facts().workload();
    }

    /** Results with no facts of their own say so only among the winner's warnings. */
    boolean isConsistencyOnly() {
        return study.facts().consistencyOnly()
                || study.winner().stream()
                        .flatMap(winner -> winner.warnings().stream())
                        .anyMatch(warning -> warning.startsWith(Oracle.CONSISTENCY_ONLY));
    }

    /** As the manifest has it. */
    String check() {
        return isConsistencyOnly() ? Oracle.CONSISTENCY_ONLY : "reference";
    }

    List<String> warnings() {
        List<String> warnings =
                new ArrayList<>(study.winner().map(Winner::warnings).orElse(List.of()));
        study.decision().ifPresent(decision -> {
            if (decision.superseded()) {
                warnings.add("a later search of this shape had another source or other settings, and has no winner");
            }
            // An export holds an anchor's winner only as a part of its range's.
            if (!decision.exported() && !isAnchor()) {
                warnings.add(
                        "the last export does not hold this winner, so its source or its toolchain may have changed");
            }
            study.obstacle().ifPresent(obstacle -> warnings.add("the last search failed: " + obstacle));
        });
        return warnings;
    }

    /** Why there is no winner, if there is none. */
    Optional<String> obstacle() {
        if (study.decision().isPresent()) {
            return Optional.empty();
        }
        boolean allRejected =
                !study.trials().isEmpty() && rejected() == study.trials().size();
        return Optional.of(study.obstacle()
                .orElse(allRejected ? "every candidate was rejected" : "the search has not reached its final"));
    }
}
