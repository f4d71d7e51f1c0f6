package dev.hone.results;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Reads a database's runs and trials across all problems. */
public record Listings(ResultsDatabase database) {
    /**
     * One kind of device's part of a command.
     *
     * @param ended empty if it was stopped, is under way, or is from a Hone that did not record the end
     */
    public record Run(
            long id, Instant started, Optional<Instant> ended, Map<String, String> settings, List<Work> work) {}

    /** What a run did about a subject. The trials are those that it measured itself. */
    public record Work(Subject subject, int trials, int rejected, boolean hasWinner) {}

    /** The scores of trials can be compared only within a problem. */
    public record Trial(long run, Subject subject, String problem, StoredTrial stored) {}

    /** In the order in which they began, which after a merge is not that of their numbers. */
    public List<Run> runs() {
        ListMultimap<Long, Work> work = ImmutableListMultimap.copyOf(database.list(Listings::workByRun, """
                SELECT run, kernel, shape, device, sum(tried) AS tried, sum(rejected) AS rejected, max(won) AS won
                FROM (SELECT run, kernel, shape, device, 1 AS tried, failure IS NOT NULL AS rejected, 0 AS won FROM trials
                      WHERE key NOT IN (SELECT trial FROM splits)
                      UNION ALL
                      SELECT run, kernel, shape, device, 0, 0, EXISTS (
                          SELECT 1 FROM finals JOIN trials ON trials.key = finals.trial
                          WHERE finals.id = standings.final AND failure IS NULL)
                      FROM standings WHERE NOT other_device)
                GROUP BY run, kernel, shape, device
                """));
        return database.list(
                row -> new Run(
                        row.getLong("id"),
                        Instant.parse(row.getString("started")),
                        Optional.ofNullable(row.getString("ended")).map(Instant::parse),
                        Rows.texts(row, "settings"),
                        work.get(row.getLong("id"))),
                "SELECT * FROM runs ORDER BY unixepoch(started, 'subsec'), id");
    }

    private static Map.Entry<Long, Work> workByRun(ResultSet row) throws SQLException {
        Work work = new Work(Rows.subject(row), row.getInt("tried"), row.getInt("rejected"), row.getBoolean("won"));
        return Map.entry(row.getLong("run"), work);
    }

    /** By subject and problem, the fastest first and the rejected last. Their histograms are left empty. */
    public List<Trial> trials(Predicate<Trial> wanted) {
        return database.use(handle -> handle.createQuery("""
                        SELECT key, run, problem, kernel, shape, device, config, failure, message, score, median_ns, p99_ns,
                               '' AS histogram, partner, worker, registers, shared_bytes, spilled_bytes
                        FROM trials
                        ORDER BY device, kernel, length(shape), shape, min(id) OVER (PARTITION BY problem), score NULLS LAST, id
                        """)
                .map((row, _) ->
                        new Trial(row.getLong("run"), Rows.subject(row), row.getString("problem"), Rows.trial(row)))
                .filter(trial -> !trial.subject().isRange())
                .filter(wanted)
                .list());
    }
}
