package dev.hone.tuner.report;

import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import dev.hone.results.Winner;
import dev.hone.tuner.search.Configuration;
import java.util.Optional;
import java.util.SequencedMap;

/** Says why a winner was chosen over a finalist that was faster. */
final class TieBreak {
    private TieBreak() {}

    /** Empty if the winner was the fastest by every measure. */
    static Optional<String> explain(Study study, Study.Final decision) {
        Winner winner = decision.winner();
        Optional<StoredTrial> faster = decision.finalists().stream()
                .findFirst()
                .filter(first -> median(first) < winner.measured().medianNanos());
        if (faster.isEmpty()) {
            return winner.rule()
                    .filter(rule -> rule != Winner.Rule.FASTEST)
                    .map(rule ->
                            "A finalist that tied with the winner was slightly faster round by round. " + reason(rule));
        }
        String fact = "The finalist with the lowest median took %s, with %s. "
                .formatted(
                        Quantities.time(median(faster.get())),
                        changes(study, faster.get().configuration()));
        String why = winner.rule()
                .map(TieBreak::reason)
                .orElse(
                        "Among ties the stored winner stays, and otherwise the one with the fewest changes wins. These results do not record which rule applied.");
        boolean simplest = winner.rule().equals(Optional.of(Winner.Rule.SIMPLEST));
        return Optional.of(
                fact + why + (simplest ? " The winner has " + changes(study, winner.configuration()) + "." : ""));
    }

    private static String reason(Winner.Rule rule) {
        return switch (rule) {
            case FASTEST ->
                "Finalists are compared round by round, which cancels the machine's drift, and there the winner was the fastest.";
            case STORED -> "The winner had won an earlier final, and is replaced only by one that beats it clearly.";
            case SIMPLEST ->
                "Of the finalists within 1% of the fastest round by round, the one with the fewest changes from the default wins, and then the first in alphabetical order.";
        };
    }

    private static String changes(Study study, SequencedMap<String, String> configuration) {
        int count = new Configuration(configuration)
                .differenceFrom(new Configuration(study.facts().defaults()))
                .size();
        return Quantities.count(count, "change") + " from the default";
    }

    private static double median(StoredTrial finalist) {
        return ((Outcome.Measured) finalist.outcome()).medianNanos();
    }
}
