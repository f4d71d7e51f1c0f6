package dev.hone.results;

import com.google.common.base.Throwables;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import java.io.Closeable;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.HandleConsumer;
import org.jdbi.v3.core.JdbiException;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/** An open database. Each method that writes is one transaction, so a process that is killed leaves all of it or none. */
public final class ResultsDatabase implements Closeable {
    /** Its name in an export's directory. */
    public static final String FILE_NAME = "results.db";

    private static final String WINNERS = """
            SELECT winners.*, finals.* FROM winners
            JOIN finals ON finals.id = winners.final
            JOIN trials ON trials.key = finals.trial
            WHERE winners.device = ? AND trials.failure IS NULL AND NOT EXISTS (
                SELECT 1 FROM splits, json_each(split, '$.parts') AS part
                JOIN trials AS variant ON variant.key = part.value ->> 'key'
                WHERE splits.trial = finals.trial AND variant.failure IS NOT NULL)
            """;

    private final Path file;
    private final Handle handle;
    private final List<Runnable> deferred = new ArrayList<>();

    private ResultsDatabase(Path file, Handle handle) {
        this.file = file;
        this.handle = handle;
    }

    /** Creates or migrates the file as needed. One that cannot be read is left as it is. */
    public static ResultsDatabase open(Path file) {
        return new ResultsDatabase(file, guarded(file, () -> Connections.writable(file, true)));
    }

    /** Like {@link #open}, but a missing file is an error. */
    public static ResultsDatabase openExisting(Path file) {
        return new ResultsDatabase(file, guarded(file, () -> Connections.writable(file, false)));
    }

    /**
     * A copy of the file as it is now, in this release's format, which cannot be written to. The file is not created or
     * migrated, and however long the copy is read, no writer waits for it.
     */
    public static ResultsDatabase snapshot(Path file) {
        return new ResultsDatabase(file, guarded(file, () -> Connections.copy(file)));
    }

    public Path file() {
        return file;
    }

    /** Returns the run's id. */
    public long startRun(Map<String, String> settings) {
        String insert = "INSERT INTO runs (started, settings) VALUES (?, ?) RETURNING id";
        return list(row -> row.getLong("id"), insert, Instant.now().toString(), Rows.json(settings))
                .getFirst();
    }

    /** A trial that is stored already keeps its place. It can be measured again or turn into a failure, and never back. */
    public void saveTrial(long run, Subject subject, String problem, StoredTrial trial) {
        Map<String, Object> row = Rows.columns(trial.outcome());
        row.putAll(Map.of("kernel", subject.kernel(), "shape", subject.shape(), "device", subject.device()));
        row.putAll(
                Map.of("key", trial.key(), "run", run, "problem", problem, "config", Rows.json(trial.configuration())));
        String upsert = """
                INSERT %s ON CONFLICT (key) DO UPDATE
                SET config = excluded.config, failure = excluded.failure, message = excluded.message,
                    score = excluded.score, median_ns = excluded.median_ns, p99_ns = excluded.p99_ns,
                    histogram = excluded.histogram, partner = excluded.partner, worker = excluded.worker,
                    registers = excluded.registers, shared_bytes = excluded.shared_bytes,
                    spilled_bytes = excluded.spilled_bytes
                WHERE excluded.failure IS NOT NULL OR trials.failure IS NULL
                """.formatted(Rows.into("trials", row.keySet()));
        use(handle -> handle.createUpdate(upsert).bindMap(row).execute());
    }

    /** Saves a trial at the next {@link #flush} or other use, so that those which arrive together wait for the disk once. */
    public synchronized void deferTrial(long run, Subject subject, String problem, StoredTrial trial) {
        deferred.add(() -> saveTrial(run, subject, problem, trial));
    }

    public synchronized void flush() {
        if (!deferred.isEmpty()) {
            List<Runnable> writes = List.copyOf(deferred);
            deferred.clear();
            inTransaction(_ -> writes.forEach(Runnable::run));
        }
    }

    /** In the order in which they were first stored. */
    public List<StoredTrial> trials(String problem) {
        return list(Rows::trial, "SELECT * FROM trials WHERE problem = ? ORDER BY id", problem);
    }

    public boolean hasPassed(String trial) {
        return !list(row -> row.getLong(1), "SELECT id FROM trials WHERE key = ? AND failure IS NULL", trial)
                .isEmpty();
    }

    public boolean hasTrials(String problem) {
        return !list(row -> row.getLong(1), "SELECT id FROM trials WHERE problem = ? LIMIT 1", problem)
                .isEmpty();
    }

    /** Those of a kernel's name, or for a stage's name those of all stages of its kind. The latest come first. */
    public List<StoredProblem> problems(String kernel) {
        return list(
                row -> new StoredProblem(row.getString("problem"), Rows.subject(row)),
                "SELECT problem, kernel, shape, device, max(id) AS last FROM trials WHERE kernel GLOB ? GROUP BY problem ORDER BY last DESC",
                kernel.replaceFirst(":\\w+$", ":*"));
    }

    public void saveLoss(long run, String problem, String candidate, String worker) {
        execute("INSERT INTO losses VALUES (?, ?, ?, ?)", run, problem, candidate, worker);
    }

    /** A candidate's key for each worker that was lost with it. */
    public List<String> losses(String problem) {
        return list(row -> row.getString(1), "SELECT candidate FROM losses WHERE problem = ?", problem);
    }

    /** Forgets the trials that a machine may have been to blame for, along with any final that they had won. */
    public void forgetUnfinished(String problem) {
        String trials = "(SELECT key FROM trials WHERE problem = ? AND failure NOT IN ('WRONG', 'UNSAFE'))";
        inTransaction(_ -> {
            execute(
                    "DELETE FROM winners WHERE final IN (SELECT id FROM finals WHERE trial IN " + trials + ")",
                    problem);
            execute("DELETE FROM finals WHERE trial IN " + trials, problem);
            execute(
                    "UPDATE size_results SET times = '{}', failures = '{}' WHERE EXISTS (SELECT 1 FROM json_each(failures) WHERE json_each.key IN "
                            + trials + ")",
                    problem);
            execute("DELETE FROM trials WHERE key IN " + trials, problem);
            execute("DELETE FROM losses WHERE problem = ?", problem);
        });
    }

    /** What each device's name stands for, in the order of the names. */
    public Map<String, DeviceKind> devices() {
        return use(DeviceNames::kinds);
    }

    public void nameDevice(String name, DeviceKind kind) {
        execute("INSERT OR REPLACE INTO devices VALUES (?, ?, ?)", name, Rows.json(kind.device()), kind.threads());
    }

    /** Stores a final's measurements, by the candidate's key, and replaces the subject's winner. */
    public void saveFinal(
            long run, Map<String, Outcome.Measured> finalists, Winner winner, String source, String mlir) {
        String digest = Integrity.digest(source);
        inTransaction(transaction -> {
            long serial = list(row -> row.getLong(1), "SELECT coalesce(max(id), 0) FROM finals")
                    .getFirst();
            finalists.forEach((key, measured) -> {
                Map<String, Object> row = Rows.columns(measured);
                row.putAll(Map.of("run", run, "trial", key, "serial", serial));
                transaction
                        .createUpdate("INSERT " + Rows.into("finals", row.keySet()))
                        .bindMap(row)
                        .execute();
            });
            execute("INSERT OR IGNORE INTO sources VALUES (?, ?)", digest, source);
            claim(winner.subject().kernel(), winner.origin().project());
            RunResults.save(transaction, run, winner);
            transaction
                    .createUpdate("""
                            INSERT OR REPLACE INTO winners
                            VALUES (:subject.kernel, :subject.shape, :subject.device,
                                    (SELECT max(id) FROM finals WHERE trial = :key), :config, :origin.project, :source, :mlir,
                                    :origin.threads, :origin.trialTime.toNanos, :tried, :warnings_json, :origin.cache,
                                    :interval.low, :interval.high, :ties_json, :field, :mlir_digest, :rule)
                            """)
                    .bindMethods(winner)
                    .bind("config", Rows.json(winner.configuration()))
                    .bind("source", digest)
                    .bind("mlir", mlir)
                    .bind("mlir_digest", Integrity.digest(mlir))
                    .bind("ties_json", Rows.json(winner.ties()))
                    .bind("warnings_json", Rows.json(winner.warnings()))
                    .execute();
        });
    }

    /** Makes a project the one that a kernel's name stands for, at every shape and on every device. */
    public void claim(String kernel, String project) {
        execute("UPDATE winners SET project = ? WHERE kernel = ? AND project != ?", project, kernel, project);
    }

    /** Its trials stay, so tuning the subject again takes only a final. */
    public void deleteWinner(Subject subject) {
        use(handle -> handle.createUpdate(
                        "DELETE FROM winners WHERE kernel = :kernel AND shape = :shape AND device = :device")
                .bindMethods(subject)
                .execute());
    }

    /** A device's winners by kernel, less those of stages and anchors, and those that were found wrong after they had won. */
    public List<Winner> winners(String device) {
        return list(
                Rows::winner,
                WINNERS
                        + "AND winners.kernel NOT GLOB 'stage:*' AND winners.shape NOT GLOB '*@*' ORDER BY winners.kernel, length(winners.shape), winners.shape",
                device);
    }

    /** A subject's winner, unless it was found wrong after it had won. */
    public Optional<Winner> winner(Subject subject) {
        String query = WINNERS + "AND winners.kernel = ? AND winners.shape = ?";
        return list(Rows::winner, query, subject.device(), subject.kernel(), subject.shape()).stream()
                .findAny();
    }

    public void saveExport(Export export) {
        inTransaction(transaction -> Exports.save(transaction, export));
    }

    public void deleteExport(String device) {
        execute("DELETE FROM exports WHERE device = ?", device);
    }

    /** The last export of every device. */
    public List<Export> exports() {
        return use(handle -> handle.inTransaction(Exports::read));
    }

    /** Whether a device's library was stored with a digest of all its files, as none was before format 8. */
    public boolean hasDigest(Export export) {
        return list(row -> row.getString(1), "SELECT device FROM exports WHERE digest IS NOT NULL")
                .contains(export.device().name());
    }

    /** Whether it has a winner for a subject, current or not, or knows that the subject was pruned or left with none. */
    public boolean accountsFor(Subject subject) {
        return use(handle -> handle.createQuery("""
                        SELECT (:kernel, :shape, :device) IN (
                            SELECT kernel, shape, device FROM winners
                            UNION SELECT kernel, shape, device FROM problems WHERE pruned OR obstacle IS NOT NULL
                            UNION SELECT kernel, shape, device FROM standings WHERE final IS NULL)
                        """)
                .bindMethods(subject)
                .mapTo(boolean.class)
                .one());
    }

    <T> List<T> list(Rows.Reader<T> reader, String query, Object... arguments) {
        return use(handle -> Rows.list(handle, reader, query, arguments));
    }

    void execute(String statement, Object... arguments) {
        use(handle -> handle.execute(statement, arguments));
    }

    /** Whatever the work does with this database is part of the transaction. */
    void inTransaction(HandleConsumer<RuntimeException> work) {
        use(handle -> handle.inTransaction(work.asCallback()));
    }

    synchronized <T> T use(Function<Handle, T> work) {
        flush();
        return guarded(file, () -> work.apply(handle));
    }

    private static <T> T guarded(Path file, Supplier<T> work) {
        try {
            return work.get();
        } catch (Integrity.Damage damage) {
            throw HoneException.environment(
                    "the results database %s is damaged: %s\nRestore it from a copy, or move it away and tune again."
                            .formatted(file, damage.getMessage()));
        } catch (JdbiException error) {
            Throwable cause = Throwables.getRootCause(error);
            throw HoneException.environment(
                    "cannot use the results database %s: %s\n%s".formatted(file, cause.getMessage(), advice(cause)));
        }
    }

    private static String advice(Throwable cause) {
        // An extended code has its primary one in the lowest byte.
        int code = cause instanceof SQLiteException known ? known.getResultCode().code & 0xFF : 0;
        return switch (SQLiteErrorCode.getErrorCode(code)) {
            case SQLITE_BUSY ->
                "Another process has kept it locked for a minute. Try again once that process releases it.";
            case SQLITE_READONLY -> "Make it and its directory writable, or work on a copy.";
            case SQLITE_FULL -> "Make room on its disk, or in the temporary directory. What it had stored is unharmed.";
            default -> "If it is damaged, move it away or name a different file with --db.";
        };
    }

    @Override
    public synchronized void close() {
        try (handle) {
            flush();
        }
    }
}
