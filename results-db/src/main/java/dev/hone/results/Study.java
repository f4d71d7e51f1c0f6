package dev.hone.results;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One kernel at one shape on one device, as one problem, so that all of its trials can be ranked together.
 *
 * @param trials in the order in which they were first stored
 * @param leftOut how many of the subject's trials are of other problems, or are no longer given by the source
 * @param obstacle why its last search could not judge candidates, if so
 */
public record Study(
        ProblemFacts facts,
        List<StoredTrial> trials,
        Optional<Final> decision,
        long leftOut,
        Optional<String> obstacle) {
    /**
     * The final that chose the winner.
     *
     * @param finalists with their measurements in the final, the lowest median first
     * @param exported whether the device's last export holds the winner
     * @param superseded whether the subject has since been searched as another problem, which has no winner
     */
    public record Final(Winner winner, List<StoredTrial> finalists, String mlir, boolean exported, boolean superseded) {
        public Optional<StoredTrial> finalist(String key) {
            return finalists.stream()
                    .filter(finalist -> finalist.key().equals(key))
                    .findAny();
        }
    }

    public Subject subject() {
        return facts.problem().subject();
    }

    public boolean isDefault(StoredTrial trial) {
        return trial.configuration().equals(facts.defaults());
    }

    /** The names in its trials' configurations, each once. */
    public Stream<String> parameters() {
        return trials.stream()
                .flatMap(trial -> trial.configuration().keySet().stream())
                .distinct();
    }

    public Optional<Winner> winner() {
        return decision.map(Final::winner);
    }
}
