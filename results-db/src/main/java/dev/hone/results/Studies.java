package dev.hone.results;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.core.type.TypeReference;
import com.google.common.collect.Maps;
import dev.hone.model.Cache;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Reads what a report shows: for each subject, the problem of its winner and the problem that was last searched. */
public record Studies(ResultsDatabase database) {
    /**
     * Each subject's problems, the latest first. For one with no row of its own, its last run's settings stand in and
     * its first trial is the default, and it was pruned if it had a final and the subject has no winner.
     */
    private static final String PROBLEMS = """
            WITH seen AS (
                SELECT kernel, shape, device, problem AS key, run FROM trials
                UNION
                SELECT winners.kernel, winners.shape, winners.device, problem, finals.run
                FROM winners JOIN finals ON finals.id = final JOIN trials ON trials.key = trial
            ), bare AS (
                SELECT kernel, shape, device, key, max(run) AS run FROM seen
                WHERE (kernel, shape, device, key) NOT IN (SELECT kernel, shape, device, key FROM problems)
                GROUP BY kernel, shape, device, key
            )
            SELECT kernel, shape, device, key, run, project, hardware, threads, cache, operations, bytes, doubles,
                   defaults, consistency_only, retired, obstacle, pruned
            FROM problems
            UNION ALL
            SELECT kernel, shape, device, key, run, coalesce(settings ->> 'project', '.'),
                   (SELECT hardware FROM devices
                    WHERE name = device AND hardware ->> 'description' = settings ->> 'device'),
                   coalesce(settings ->> 'threads', 1), upper(coalesce(settings ->> 'cache', 'warm')), NULL, NULL, NULL,
                   (SELECT config FROM trials WHERE problem = bare.key ORDER BY id LIMIT 1), 0, '[]', NULL,
                   (kernel, shape, device) NOT IN (SELECT kernel, shape, device FROM winners)
                       AND key IN (SELECT problem FROM finals JOIN trials ON trials.key = trial)
            FROM bare JOIN runs ON runs.id = run
            ORDER BY run DESC
            """;

    private static final String WINNERS = """
            SELECT winners.*, finals.*, trials.problem,
                   EXISTS (SELECT 1 FROM exports WHERE exports.device = winners.device AND instr(manifest, trial)) AS exported
            FROM winners JOIN finals ON finals.id = final JOIN trials ON trials.key = trial
            WHERE trials.failure IS NULL
            """;

    /**
     * A final's rows share their run, their partner and their serial. Older formats have no serial, so where a run held
     * two such finals the nearer row counts.
     */
    private static final String FINALISTS = """
            SELECT other.*, trials.key, trials.config, NULL AS failure, min(abs(other.id - own.id))
            FROM finals AS own
            JOIN finals AS other ON other.run = own.run AND other.partner = own.partner AND other.serial IS own.serial
            JOIN trials ON trials.key = other.trial
            WHERE own.id = ? AND trials.failure IS NULL
            GROUP BY other.trial ORDER BY other.median_ns, other.score
            """;

    private record Known(ProblemFacts facts, Set<String> retired, Optional<String> obstacle, boolean pruned) {}

    private record Won(Winner winner, String problem, long finalId, String mlir, boolean exported) {}

    /** In no particular order. */
    public List<Study> matching(Predicate<Subject> wanted) {
        // One use, so that no other thread's write comes between the queries.
        return database.use(_ -> {
            Map<Subject, Won> winners =
                    Maps.uniqueIndex(database.list(Studies::won, WINNERS), won -> won.winner.subject());
            List<Study> studies = new ArrayList<>();
            database.list(Studies::known, PROBLEMS).stream()
                    .filter(known -> !known.facts.problem().subject().isStage()
                            && !known.facts.problem().subject().isRange())
                    .filter(known -> wanted.test(known.facts.problem().subject()))
                    .collect(groupingBy(known -> known.facts.problem().subject(), LinkedHashMap::new, toList()))
                    .forEach((subject, problems) ->
                            studies.addAll(of(problems, Optional.ofNullable(winners.get(subject)))));
            return studies;
        });
    }

    /** Whether a trial was in the final that chose a subject's stored winner. */
    public boolean metWinner(Subject subject, String trial) {
        String query = "SELECT final FROM winners WHERE (kernel, shape, device) = (?, ?, ?)";
        return database.list(row -> row.getLong(1), query, subject.kernel(), subject.shape(), subject.device()).stream()
                .flatMap(id -> database.list(Rows::trial, FINALISTS, id).stream())
                .anyMatch(finalist -> finalist.key().equals(trial));
    }

    private List<Study> of(List<Known> problems, Optional<Won> winner) {
        List<Study> studies = new ArrayList<>();
        for (Known known : problems) {
            String key = known.facts.problem().key();
            boolean latest = known.equals(problems.getFirst());
            Optional<Study.Final> decision = winner.filter(won -> won.problem.equals(key))
                    .map(won -> new Study.Final(
                            won.winner,
                            database.list(Rows::trial, FINALISTS, won.finalId),
                            won.mlir,
                            won.exported,
                            !latest));
            if (decision.isPresent() || (latest && !known.pruned)) {
                List<StoredTrial> all = database.trials(key);
                List<StoredTrial> current = all.stream()
                        .filter(trial -> !known.retired.contains(trial.key())
                                || decision.filter(own -> own.winner().key().equals(trial.key()))
                                        .isPresent())
                        .toList();
                long leftOut = all.size() - current.size() + ofOtherProblems(known.facts.problem());
                studies.add(new Study(known.facts, current, decision, leftOut, known.obstacle));
            }
        }
        return studies;
    }

    private long ofOtherProblems(StoredProblem problem) {
        return database.use(handle -> handle.createQuery(
                        "SELECT count(*) FROM trials WHERE kernel = :kernel AND shape = :shape AND device = :device AND problem != :key")
                .bindMethods(problem.subject())
                .bind("key", problem.key())
                .mapTo(long.class)
                .one());
    }

    private static Won won(ResultSet row) throws SQLException {
        return new Won(
                Rows.winner(row),
                row.getString("problem"),
                row.getLong("final"),
                Integrity.mlir(row),
                row.getBoolean("exported"));
    }

    private static Known known(ResultSet row) throws SQLException {
        int threads = row.getInt("threads");
        ProblemFacts facts = new ProblemFacts(
                new StoredProblem(row.getString("key"), Rows.subject(row)),
                row.getString("project"),
                row.getObject("hardware") == null
                        ? Optional.empty()
                        : Optional.of(new DeviceKind(Rows.device(row), threads)),
                threads,
                Cache.valueOf(row.getString("cache")),
                row.getObject("bytes") == null
                        ? Optional.empty()
                        : Optional.of(new Workload(
                                row.getDouble("operations"), row.getLong("bytes"), row.getBoolean("doubles"))),
                Rows.texts(row, "defaults"),
                row.getBoolean("consistency_only"));
        return new Known(
                facts,
                Rows.parse(row.getString("retired"), new TypeReference<Set<String>>() {}),
                Optional.ofNullable(row.getString("obstacle")),
                row.getBoolean("pruned"));
    }
}
