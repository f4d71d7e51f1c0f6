package dev.hone.tuner.bundle;

import dev.hone.model.Outcome;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StoredTrial;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Keys;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * A task that was measured under another release's checks. Its results are stored as a database keeps that release's:
 * they are listed, reported and seed searches, under keys that no plan gives, so none is ever reused or exported.
 *
 * @param problem the key of the task, in one bundle and on one device
 * @param isOutdated tells a stored winner that a final may replace
 */
record OutdatedTask(
        ResultsDatabase database, Subject subject, Winner.Origin origin, String problem, Predicate<Winner> isOutdated) {
    /** Returns false for a final that does not replace the stored winner. The source has replayed the earlier events. */
    boolean store(long run, ResultRecord.Event event, FileLog source) {
        switch (event) {
            case ResultRecord.Trial trial -> save(run, trial.key(), trial.outcome(), source);
            case ResultRecord.Final held -> {
                return decide(run, held, source);
            }
            case ResultRecord.Obstacle _ -> {}
        }
        return true;
    }

    private void save(long run, String key, Outcome outcome, FileLog source) {
        database.saveTrial(
                run,
                subject,
                problem,
                new StoredTrial(key(key), source.configuration(key).values(), outcome.withPartner(this::key)));
    }

    private boolean decide(long run, ResultRecord.Final held, FileLog source) {
        List<String> stored =
                database.trials(problem).stream().map(StoredTrial::key).toList();
        Map<String, Outcome.Measured> finalists = new LinkedHashMap<>();
        held.outcomes().forEach((key, measured) -> {
            // One from an earlier bundle has no trial in this file.
            if (!stored.contains(key(key))) {
                save(run, key, measured, source);
            }
            finalists.put(key(key), measured.withPartner(this::key));
        });
        if (!database.winners(subject.device()).stream()
                .filter(winner -> winner.subject().equals(subject))
                .allMatch(winner -> isOutdated.test(winner) && tookPart(winner, held, source))) {
            return false;
        }
        Winner winner = source.winnerOf(subject, origin, held.outcomes(), held.rounds(), held.warnings(), this::key);
        // The file has neither the source nor the MLIR.
        database.saveFinal(run, finalists, winner, "", "");
        return true;
    }

    private static boolean tookPart(Winner winner, ResultRecord.Final held, FileLog source) {
        return held.finalists().stream()
                .anyMatch(each -> source.configuration(each.key()).values().equals(winner.configuration()));
    }

    private String key(String inBundle) {
        return Keys.of(problem, inBundle);
    }
}
