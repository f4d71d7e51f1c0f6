package dev.hone.results;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/** What is stored of ranges, beside their anchors' trials. A range's winner is an ordinary one, whose key is its split's. */
public record RangeTable(ResultsDatabase database) {
    /**
     * A range as a report shows it.
     *
     * @param obstacle why its last search left it with no winner, if so
     */
    public record StoredRange(
            Subject subject, Optional<Winner> winner, Optional<RangeSplit> split, Optional<String> obstacle) {}

    public void save(long run, Subject range, SizeResult result) {
        database.execute(
                "INSERT INTO size_results VALUES (?, ?, ?, ?, ?, ?, ?)",
                run,
                range.kernel(),
                range.device(),
                result.size(),
                result.checks().name(),
                Rows.json(new TreeMap<>(result.times())),
                Rows.json(new TreeMap<>(result.failures())));
    }

    /** Of all ranges of a subject's kernel on its device, the latest last. */
    public List<SizeResult> results(Subject range) {
        return database.list(
                row -> new SizeResult(
                        row.getString("size"),
                        Job.Checks.valueOf(row.getString("checks")),
                        Rows.parse(row.getString("times"), new TypeReference<Map<String, SizeTime>>() {}),
                        Rows.parse(row.getString("failures"), new TypeReference<Map<String, Failure>>() {})),
                "SELECT * FROM size_results WHERE kernel = ? AND device = ? ORDER BY rowid",
                range.kernel(),
                range.device());
    }

    /**
     * Makes a split its range's winner.
     *
     * @param tried how many candidates its anchors have judged
     */
    public void save(
            long run,
            StoredProblem range,
            RangeSplit split,
            Winner.Origin origin,
            String source,
            int tried,
            List<String> warnings) {
        String key = split.key();
        double nanos = split.mean().nanos();
        Outcome.Measured measured = new Outcome.Measured(nanos, nanos, nanos, "", key, "");
        SequencedMap<String, String> configuration = split.configuration();
        Winner winner = new Winner(
                range.subject(),
                key,
                configuration,
                measured,
                split.mean().interval(),
                List.of(),
                Optional.empty(),
                origin,
                tried,
                "",
                warnings);
        database.inTransaction(_ -> {
            database.saveTrial(run, range.subject(), range.key(), new StoredTrial(key, configuration, measured));
            database.execute("INSERT OR REPLACE INTO splits VALUES (?, ?, ?)", key, run, Rows.json(split));
            database.saveFinal(run, Map.of(key, measured), winner, source, "");
        });
    }

    /** Of a range's winner, as it was last timed. Empty for the key of an exact shape's. */
    public Optional<RangeSplit> split(String key) {
        return split(key, 0);
    }

    /** As it was timed in a run, or else as it was last. */
    public Optional<RangeSplit> split(String key, long run) {
        return database
                .list(
                        row -> Rows.parse(row.getString("split"), new TypeReference<RangeSplit>() {}),
                        "SELECT split FROM splits WHERE trial = ? ORDER BY run = ? DESC, rowid DESC LIMIT 1",
                        key,
                        run)
                .stream()
                .findFirst();
    }

    /** Those that have a winner, or were searched and not pruned. In no particular order. */
    public List<StoredRange> matching(Predicate<Subject> wanted) {
        Map<Subject, Optional<String>> obstacles = new LinkedHashMap<>();
        database.list(
                        row -> Map.entry(Rows.subject(row), Optional.ofNullable(row.getString("obstacle"))),
                        "SELECT * FROM problems WHERE NOT pruned ORDER BY run")
                .forEach(problem -> obstacles.put(problem.getKey(), problem.getValue()));
        return obstacles.entrySet().stream()
                .filter(range -> range.getKey().isRange() && wanted.test(range.getKey()))
                .map(range -> {
                    Optional<Winner> winner = database.winner(range.getKey());
                    return new StoredRange(
                            range.getKey(), winner, winner.flatMap(own -> split(own.key())), range.getValue());
                })
                .toList();
    }
}
