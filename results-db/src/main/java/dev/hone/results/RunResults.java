package dev.hone.results;

import dev.hone.model.Cache;
import dev.hone.model.Device;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jdbi.v3.core.Handle;

/** Records and reads what each run left. The table of winners knows only the present. */
public record RunResults(ResultsDatabase database) {
    private static final String SELECT = """
            SELECT standings.*, finals.run AS timed_in, finals.median_ns, trials.key, trials.problem
            FROM standings
            LEFT JOIN finals ON finals.id = standings.final
            LEFT JOIN trials ON trials.key = finals.trial AND trials.failure IS NULL
            WHERE %s
            ORDER BY standings.device, standings.kernel, length(standings.shape), standings.shape
            """;

    /**
     * Ends a run with the winners that are current on its device, whichever run chose them. Every other subject that it
     * tried, or whose stored winner is out of date, is left with none.
     */
    public void finish(long run, Device device, List<Winner> current) {
        database.inTransaction(transaction -> {
            transaction.execute("DELETE FROM standings WHERE run = ? AND NOT other_device", run);
            current.forEach(winner -> save(transaction, run, winner));
            // A winner that another process has chosen meanwhile is not out of date.
            transaction
                    .createUpdate("""
                            INSERT OR IGNORE INTO standings (run, kernel, shape, device, recorded)
                            SELECT :run, kernel, shape, device, :now FROM trials
                            WHERE run = :run AND kernel NOT GLOB 'stage:*' AND shape NOT GLOB '*@*'
                            UNION SELECT :run, kernel, shape, device, :now FROM problems
                                WHERE run = :run AND obstacle IS NOT NULL AND shape GLOB '*[0-9]-[0-9]*' AND shape NOT GLOB '*@*'
                            UNION
                            SELECT :run, kernel, shape, device, :now FROM winners
                            WHERE device = :device AND kernel NOT GLOB 'stage:*' AND shape NOT GLOB '*@*' AND NOT EXISTS (
                                SELECT 1 FROM standings WHERE final = winners.final AND recorded >
                                    (SELECT unixepoch(started, 'subsec') * 1000000 + 1000 FROM runs WHERE id = :run))
                            """)
                    .bind("run", run)
                    .bind("device", device.name())
                    .bind("now", now())
                    .execute();
            transaction.execute(
                    "UPDATE standings SET hardware = ? WHERE run = ? AND NOT other_device", Rows.json(device), run);
            transaction.execute(
                    "UPDATE runs SET ended = ? WHERE id = ?", Instant.now().toString(), run);
        });
    }

    /** The toolchain of the run that timed a winner, if that run recorded one. */
    public Optional<String> toolchain(Winner winner) {
        return database.use(handle -> handle.createQuery("""
                        SELECT settings ->> 'toolchain'
                        FROM winners JOIN finals ON finals.id = final JOIN runs ON runs.id = finals.run
                        WHERE (kernel, shape, device) = (:kernel, :shape, :device)
                        """)
                .bindMethods(winner.subject())
                .mapTo(String.class)
                .findFirst());
    }

    /** Records that the latest run found a winner of another device out of date, unless that is known already. */
    public void markOutOfDate(Subject subject) {
        database.use(handle ->
                handle.createUpdate("""
                        INSERT OR IGNORE INTO standings (run, kernel, shape, device, hardware, recorded, other_device)
                        SELECT (SELECT max(id) FROM runs), kernel, shape, device, hardware, max(:now, recorded + 1), 1
                        FROM (SELECT * FROM standings WHERE (kernel, shape, device) = (:kernel, :shape, :device)
                              ORDER BY recorded DESC, rowid DESC LIMIT 1)
                        WHERE final IS NOT NULL
                        """).bindMethods(subject).bind("now", now()).execute());
    }

    /** For each winner that a run found out of date on another device, the last result before that. */
    public List<RunResult> outdatedBy(long run) {
        return database.list(RunResults::result, SELECT.formatted("""
                        standings.rowid IN (
                            SELECT (SELECT own.rowid FROM standings AS own
                                    WHERE (own.kernel, own.shape, own.device) = (lost.kernel, lost.shape, lost.device)
                                        AND own.recorded < lost.recorded
                                    ORDER BY own.recorded DESC LIMIT 1)
                            FROM standings AS lost WHERE lost.run = ? AND lost.other_device)
                        """), run);
    }

    /** What a run leaves is the winners of kernels. Those of stages and anchors only lead to them. */
    static void save(Handle transaction, long run, Winner winner) {
        if (winner.subject().isIntermediate()) {
            return;
        }
        transaction
                .createUpdate("""
                        INSERT OR REPLACE INTO standings
                        VALUES (:run, :kernel, :shape, :device, (SELECT hardware FROM devices WHERE name = :device), :now,
                                (SELECT max(id) FROM finals WHERE trial = :key AND median_ns = :measured.medianNanos),
                                :config, :origin.threads, :origin.cache, :interval.low, :interval.high, 0)
                        """)
                .bindMethods(winner)
                .bindMethods(winner.subject())
                .bind("run", run)
                .bind("now", now())
                .bind("config", Rows.json(winner.configuration()))
                .execute();
    }

    private static long now() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    public List<RunResult> of(long run) {
        return database.list(RunResults::result, SELECT.formatted("standings.run = ?"), run);
    }

    /** The last word on each subject, less the winners that have been pruned. */
    public List<RunResult> latest() {
        return database.list(RunResults::result, SELECT.formatted("""
                        standings.rowid = (
                            SELECT own.rowid FROM standings AS own
                            WHERE (own.kernel, own.shape, own.device) = (standings.kernel, standings.shape, standings.device)
                            ORDER BY own.recorded DESC, own.rowid DESC LIMIT 1)
                        AND (standings.final IS NULL
                            OR (standings.kernel, standings.shape, standings.device) IN (SELECT kernel, shape, device FROM winners))
                        """));
    }

    /** The median of each candidate in a winner's final, by its key. */
    public Map<String, Double> finalists(RunResult.Best winner) {
        return database.use(handle -> handle.select("""
                        SELECT trial, finals.median_ns FROM finals JOIN trials ON trials.key = finals.trial
                        WHERE finals.run = ? AND problem = ? ORDER BY finals.id
                        """, winner.timedIn(), winner.problem())
                .reduceResultSet(new HashMap<>(), (medians, row, _) -> {
                    medians.put(row.getString("trial"), row.getDouble("median_ns"));
                    return medians;
                }));
    }

    /**
     * How slow the machine was during each trial of the run that timed a winner, on a scale of its own: a score has the
     * drift taken out, and a median has not.
     */
    public List<Double> paces(RunResult.Best winner) {
        String query = "SELECT median_ns / score FROM trials WHERE problem = ? AND run = ? AND score > 0";
        return database.list(row -> row.getDouble(1), query, winner.problem(), winner.timedIn());
    }

    private static RunResult result(ResultSet row) throws SQLException {
        return new RunResult(
                row.getLong("run"),
                Rows.subject(row),
                row.getString("hardware") == null
                        ? Optional.empty()
                        : Optional.of(Rows.device(row).named("")),
                row.getString("key") == null ? Optional.empty() : Optional.of(best(row)));
    }

    private static RunResult.Best best(ResultSet row) throws SQLException {

        return new RunResult.Best(
                row.getString("key"),
                row.getString("problem"),
                Rows.texts(row, "config"),
                row.getLong("timed_in"),
                row.getDouble("median_ns"),
                Rows.interval(row),
                row.getInt("threads"),
                Cache.valueOf(row.getString("cache")));
    }
}
