package dev.hone.tuner.tuning;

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
public final class ImportedTrials {
    private final Path project;
    private final Plan plan;
    private final ResultsDatabase database;
    private final long run;
    private final TrialLog log;
    private int added;

    public ImportedTrials(Path project, Plan plan, ResultsDatabase database, long run) {
        this.project = project;
        this.plan = plan;
        this.database = database;
        this.run = run;
        log = new TrialLog(project, plan, database, run, Long.MAX_VALUE);
    }

    /** A candidate's first outcome stands, unless it passed then and has failed now. */
    public void trial(String key, Configuration configuration, Outcome outcome) {
        Optional<Outcome> known = log.recall(key, configuration);
        if (known.isEmpty()) {
            added++;
        }
        if (known.isEmpty() || (known.get() instanceof Outcome.Measured && outcome instanceof Outcome.Rejected)) {
            log.record(key, configuration, outcome);
        }
    }

    /** Of a candidate that was measured again because its score was stale. Only an earlier failure stands. */
    public void retrial(String key, Configuration configuration, Outcome outcome) {
        trial(key, configuration, outcome);
        if (log.passed(key).isPresent()) {
            log.record(key, configuration, outcome);
        }
    }

    /**
     * Chooses the winner from a final, without the finalists that are known to have failed elsewhere. A stored winner is
     * replaced only by one that beat it, so the result is false, and nothing changes, if it was not in the final.
     */
    public boolean decide(
            Map<String, Outcome.Measured> finalists, Map<String, List<Double>> rounds, List<String> warnings) {
        Map<String, Outcome.Measured> sound =
                Map.copyOf(Maps.filterKeys(finalists, key -> log.passed(key).isPresent()));
        if (sound.isEmpty()
                || log.winner()
                        .filter(winner -> !sound.containsKey(winner.key()))
                        .isPresent()) {
            return false;
        }
        Ranking ranking = log.verdict(Maps.filterKeys(rounds, sound::containsKey));
        log.recordWinner(
                sound,
                ranking,
                Stream.concat(warnings.stream(), ranking.warnings().stream()).toList());
        return true;
    }

    public TuningResult standing(Optional<String> obstacle) {
        return new TuningResult(plan, log.winner(), log.trials(), added, obstacle);
    }

    /** Stores what a report needs to know of the plan. */
    public void conclude(TuningResult standing) {
        ReportMetadata.open(database, run, project, plan.target(), List.of(plan))
                .close(List.of(standing));
    }
}
