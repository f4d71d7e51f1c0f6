package dev.hone.tuner.campaign;

import com.google.common.collect.Maps;
import dev.hone.model.Outcome;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Stores one plan's trials and finals that were measured elsewhere. The keys are the plan's own, and current. */
public final class Intake {
    private final Path project;
    private final Plan plan;
    private final ResultsDatabase database;
    private final long run;
    private final Ledger ledger;
    private int added;

    public Intake(Path project, Plan plan, ResultsDatabase database, long run) {
        this.project = project;
        this.plan = plan;
        this.database = database;
        this.run = run;
        ledger = new Ledger(project, plan, database, run, Long.MAX_VALUE);
    }

    /** A candidate's first outcome stands, unless it passed then and has failed now. */
    public void trial(String key, Configuration configuration, Outcome outcome) {
        Optional<Outcome> known = ledger.recall(key, configuration);
        if (known.isEmpty()) {
            added++;
        }
        if (known.isEmpty() || (known.get() instanceof Outcome.Measured && outcome instanceof Outcome.Rejected)) {
            ledger.record(key, configuration, outcome);
        }
    }

    /** Of a candidate that was measured again because its score was stale. Only an earlier failure stands. */
    public void retrial(String key, Configuration configuration, Outcome outcome) {
        trial(key, configuration, outcome);
        if (ledger.passed(key).isPresent()) {
            ledger.record(key, configuration, outcome);
        }
    }

    /**
     * Chooses the winner from a final, without the finalists that are known to have failed elsewhere. A stored winner is
     * replaced only by one that beat it, so the result is false, and nothing changes, if it was not in the final.
     */
    public boolean decide(
            Map<String, Outcome.Measured> finalists, Map<String, List<Double>> rounds, List<String> warnings) {
        Map<String, Outcome.Measured> sound =
                Map.copyOf(Maps.filterKeys(finalists, key -> ledger.passed(key).isPresent()));
        if (sound.isEmpty()
                || ledger.winner()
                        .filter(winner -> !sound.containsKey(winner.key()))
                        .isPresent()) {
            return false;
        }
        Verdict verdict = ledger.verdict(Maps.filterKeys(rounds, sound::containsKey));
        ledger.crown(
                sound,
                verdict,
                Stream.concat(warnings.stream(), verdict.warnings().stream()).toList());
        return true;
    }

    public Standing standing(Optional<String> obstacle) {
        return new Standing(plan, ledger.winner(), ledger.trials(), added, obstacle);
    }

    /** Stores what a report needs to know of the plan. */
    public void conclude(Standing standing) {
        Dossier.open(database, run, project, plan.target(), List.of(plan)).close(List.of(standing));
    }
}
