package dev.hone.results;

import java.util.List;

/**
 * How a merge treats one table. In any table, the columns {@code run}, {@code final} and {@code device} are put in the
 * terms of the database that receives the row, and all others are copied.
 *
 * @param identity the columns in which two rows agree if they are about the same thing
 * @param rank an SQL expression. Of two such rows the higher stays, and of equals the one that was there
 */
record MergeRule(String table, List<String> identity, String rank) {
    static final MergeRule RUNS = new MergeRule("runs", List.of("started", "settings"), "ended IS NOT NULL");

    /** A sign of wrong code outweighs a measurement, which outweighs a failure that may have been the machine's. */
    static final MergeRule TRIALS = new MergeRule(
            "trials", List.of("key"), "iif(failure IS NULL, 1, iif(failure IN ('WRONG', 'UNSAFE', 'CRASH'), 2, 0))");

    static final MergeRule FINALS = union("finals", "run", "trial", "median_ns", "histogram");

    /** Times from two finals cannot be ranked, and the later winner is that of the later source. */
    static final MergeRule WINNERS = new MergeRule("winners", List.of("kernel", "shape", "device"), """
            (SELECT max(recorded) FROM standings
             JOIN finals ON finals.id = standings.final JOIN trials ON trials.key = finals.trial
             WHERE standings.final = winners.final AND failure IS NULL)
            """);

    static final MergeRule EXPORTS = new MergeRule(
            "exports",
            List.of("device"),
            "(SELECT max(recorded) FROM standings WHERE device = exports.device AND NOT other_device)");

    static final MergeRule EXPORT_FILES = union("export_files", "device", "path");

    static final MergeRule DEVICES = union("devices", "name");

    /** Every table, after those that it refers to. The standings follow those that are ranked by them. */
    static final List<MergeRule> ALL = List.of(
            RUNS,
            DEVICES,
            union("sources", "digest"),
            TRIALS,
            union("losses", "run", "problem", "candidate", "worker"),
            new MergeRule(
                    "problems",
                    List.of("kernel", "shape", "device", "key"),
                    "(SELECT CAST(unixepoch(started, 'subsec') * 1000 AS INTEGER) FROM runs WHERE id = problems.run)"),
            union("ceilings", "hardware", "threads", "kind"),
            union("imported", "digest"),
            FINALS,
            WINNERS,
            union("stages", "kernel", "shape", "device", "trial", "position"),
            union("size_results", "run", "kernel", "device", "size", "checks", "times", "failures"),
            union("splits", "trial", "run"),
            EXPORTS,
            EXPORT_FILES,
            new MergeRule("standings", List.of("run", "kernel", "shape", "device"), "recorded"));

    private static MergeRule union(String table, String... identity) {
        return new MergeRule(table, List.of(identity), "0");
    }
}
