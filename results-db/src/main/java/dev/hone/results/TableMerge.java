package dev.hone.results;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.PreparedBatch;

/** Takes rows into one table under its rule. Rows that repeat, as losses do, are matched one to one. */
final class TableMerge {
    private static final String PLACE = "merge_place";
    private static final String RANK = "merge_rank";
    private static final int BATCH = 1000;

    private record Held(long place, long rank) {}

    private final Handle target;
    private final MergeRule rule;
    private final ListMultimap<List<String>, Held> unmatched = LinkedListMultimap.create();
    private final List<Map<String, Object>> pending = new ArrayList<>();
    private long last;
    private int taken;

    TableMerge(Handle target, MergeRule rule) {
        this.target = target;
        this.rule = rule;
        target.createQuery(query(rule, String.join(", ", rule.identity())))
                .mapToMap()
                .forEach(row -> {
                    last = place(row);
                    unmatched.put(identity(row), new Held(last, number(row, RANK)));
                });
    }

    /** Selects rows in the form that {@link #offer} takes. */
    static String query(MergeRule rule, String columns) {
        return "SELECT rowid AS %s, coalesce(%s, -1) AS %s, %s FROM %s ORDER BY rowid"
                .formatted(PLACE, rule.rank(), RANK, columns, rule.table());
    }

    /** A row's id in the database that it was selected from. */
    static long place(Map<String, Object> row) {
        return number(row, PLACE);
    }

    static long number(Map<String, Object> row, String column) {
        return Long.parseLong(String.valueOf(row.get(column)));
    }

    /**
     * What became of a row.
     *
     * @param place its id in the target, or that of the row which was kept in its stead
     */
    record MergedRow(long place, boolean taken) {}

    MergedRow offer(Map<String, Object> row) {
        List<Held> same = unmatched.get(identity(row));
        Held held = same.isEmpty() ? new Held(++last, Long.MIN_VALUE) : same.removeFirst();
        if (number(row, RANK) <= held.rank()) {
            return new MergedRow(held.place(), false);
        }
        row.keySet().removeAll(List.of(PLACE, RANK, "id"));
        row.put("rowid", held.place());
        pending.add(row);
        taken++;
        if (pending.size() == BATCH) {
            flush();
        }
        return new MergedRow(held.place(), true);
    }

    /** Returns how many rows were added or replaced. */
    int finish() {
        flush();
        return taken;
    }

    private void flush() {
        if (pending.isEmpty()) {
            return;
        }
        String into = Rows.into(rule.table(), pending.getFirst().keySet());
        try (PreparedBatch batch = target.prepareBatch("INSERT OR REPLACE " + into)) {
            pending.forEach(batch::add);
            batch.execute();
        }
        pending.clear();
    }

    private List<String> identity(Map<String, Object> row) {
        return rule.identity().stream().map(row::get).map(String::valueOf).toList();
    }
}
