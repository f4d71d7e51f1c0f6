package dev.hone.tuner.report;

import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import java.util.Locale;

/** How far a candidate got. */
enum CandidateStatus {
    WINNER,
    /** A finalist that could not be told from the winner. */
    TIE,
    FINALIST,
    PASSED,
    REJECTED;

    static CandidateStatus of(StoredTrial trial, Study study) {
        if (trial.outcome() instanceof Outcome.Rejected) {
            return REJECTED;
        }
        return study.decision().map(decision -> in(decision, trial)).orElse(PASSED);
    }

    private static CandidateStatus in(Study.Final decision, StoredTrial trial) {
        if (trial.key().equals(decision.winner().key())) {
            return WINNER;
        }
        if (decision.finalist(trial.key()).isEmpty()) {
            return PASSED;
        }
        return decision.winner().ties().contains(trial.configuration()) ? TIE : FINALIST;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
