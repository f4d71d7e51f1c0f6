package dev.hone.results;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jdbi.v3.core.Handle;

/** Adds one database's results to another, as if their runs had all been made there. Doing so again changes nothing. */
public final class Merge {
    /**
     * What a source brought.
     *
     * @param rows by table, how many were added or replaced
     * @param renamed the devices that have another name in the target
     */
    public record Gain(Path source, Map<String, Integer> rows, Map<String, String> renamed) {}

    private final Handle source;
    private final Handle target;
    private final Map<String, String> devices;
    private final Map<String, Double> scales;

    /** For the columns {@code run} and {@code final}, the target's id for each of the source's. */
    private final Map<String, Map<Long, Long>> ids = Map.of("run", new HashMap<>(), "final", new HashMap<>());

    private final Set<String> exportsTaken = new HashSet<>();

    /** An export's digest covers its device's name, which may change. The source's was checked when it was opened. */
    private final Set<String> digestsToUpdate = new HashSet<>();

    private Merge(Handle source, Handle target) {
        this.source = source;
        this.target = target;
        devices = DeviceNames.between(source, target);
        scales = ScoreScales.between(source, target);
    }

    /** Takes in all of the sources or, if one fails, none. */
    public static List<Gain> into(ResultsDatabase target, List<ResultsDatabase> sources) {
        return target.use(handle -> handle.inTransaction(transaction -> sources.stream()
                .map(source -> new Merge(source.use(own -> own), transaction).run(source.file()))
                .toList()));
    }

    private Gain run(Path file) {
        Map<String, Integer> rows = new LinkedHashMap<>();
        for (MergeRule rule : MergeRule.ALL) {
            TableMerge table = new TableMerge(target, rule);
            source.createQuery(TableMerge.query(rule, "*")).mapToMap().forEach(row -> offer(rule, table, row));
            rows.put(rule.table(), table.finish());
        }
        digestsToUpdate.forEach(device -> Exports.updateDigest(target, device));
        settleProjects();
        return new Gain(
                file, rows, Maps.filterEntries(devices, name -> !name.getKey().equals(name.getValue())));
    }

    private void offer(MergeRule rule, TableMerge table, Map<String, Object> row) {
        long place = TableMerge.place(row);
        ids.forEach((column, known) ->
                row.computeIfPresent(column, (_, _) -> requireNonNull(known.get(TableMerge.number(row, column)))));
        row.computeIfPresent(
                rule.equals(MergeRule.DEVICES) ? "name" : "device",
                (_, name) -> devices.getOrDefault(name.toString(), name.toString()));
        if (rule.equals(MergeRule.EXPORTS)) {
            // An export's folder is named after its device.
            row.put("hardware", Rows.renamed(String.valueOf(row.get("hardware")), String.valueOf(row.get("device"))));
        }
        if (rule.equals(MergeRule.TRIALS) && row.get("score") instanceof Double score) {
            row.put("score", score * scales.getOrDefault(String.valueOf(row.get("problem")), 1.0));
        }
        if ((rule.equals(MergeRule.WINNERS) && isDisqualified(row))
                || (rule.equals(MergeRule.EXPORT_FILES) && !exportsTaken.contains(String.valueOf(row.get("device"))))) {
            return;
        }
        TableMerge.MergedRow fate = table.offer(row);
        if (rule.equals(MergeRule.RUNS) || rule.equals(MergeRule.FINALS)) {
            requireNonNull(ids.get(rule.equals(MergeRule.RUNS) ? "run" : "final"))
                    .put(place, fate.place());
        }
        if (rule.equals(MergeRule.EXPORTS) && fate.taken()) {
            exportsTaken.add(String.valueOf(row.get("device")));
            if (row.get("digest") != null) {
                digestsToUpdate.add(String.valueOf(row.get("device")));
            }
        }
    }

    /** The target may know of a fault in a winner that the source does not. */
    private boolean isDisqualified(Map<String, Object> winner) {
        return target.select(
                        "SELECT failure IS NOT NULL FROM finals JOIN trials ON trials.key = finals.trial WHERE finals.id = ?",
                        winner.get("final"))
                .mapTo(boolean.class)
                .one();
    }

    /** A kernel's winners have one project: of those that this machine has, if any, the last to be tuned. */
    private void settleProjects() {
        String divided = "SELECT kernel FROM winners GROUP BY kernel HAVING count(DISTINCT project) > 1";
        String latestFirst =
                "SELECT project FROM winners WHERE kernel = ? ORDER BY " + MergeRule.WINNERS.rank() + " DESC";
        for (String kernel : Rows.list(target, row -> row.getString(1), divided)) {
            List<String> projects = Rows.list(target, row -> row.getString(1), latestFirst, kernel);
            String project = projects.stream()
                    .filter(path -> Files.exists(Path.of(path)))
                    .findFirst()
                    .orElse(projects.getFirst());
            target.execute("UPDATE winners SET project = ? WHERE kernel = ?", project, kernel);
        }
    }
}
