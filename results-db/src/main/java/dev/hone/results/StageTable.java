package dev.hone.results;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.hone.model.StageLabel;
import dev.hone.model.StageProfile;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/** The stored profiles of winners. */
public record StageTable(ResultsDatabase database) {
    /** In one transaction. Each replaces the profile of any other winner of its subject. */
    public void save(Map<Winner, List<StageProfile>> profiles) {
        database.inTransaction(_ -> profiles.forEach((winner, stages) -> {
            Subject subject = winner.subject();
            database.execute(
                    "DELETE FROM stages WHERE (kernel, shape, device) = (?, ?, ?)",
                    subject.kernel(),
                    subject.shape(),
                    subject.device());
            for (int position = 0; position < stages.size(); position++) {
                insert(winner, position, stages.get(position));
            }
        }));
    }

    private void insert(Winner winner, int position, StageProfile stage) {
        database.use(handle -> handle.createUpdate("""
                        INSERT INTO stages
                        VALUES (:subject.kernel, :subject.shape, :subject.device, :key, :position, :description, :lines,
                                :call_lines, :result, :unscheduled, :runs, :time_ns, :operations, :bytes, :first_bytes, :doubles)
                        """)
                .bindMethods(winner)
                .bind("position", position)
                .bind("description", stage.label().description())
                .bind("lines", Rows.json(stage.label().lines()))
                .bind("call_lines", Rows.json(stage.label().callLines()))
                .bind("result", stage.result())
                .bind("unscheduled", stage.unscheduled().map(Enum::name))
                .bind("runs", stage.runs())
                .bind("time_ns", stage.nanos())
                .bind("operations", stage.work().map(StageProfile.Work::operations))
                .bind("bytes", stage.work().map(StageProfile.Work::bytes))
                .bind("first_bytes", stage.work().map(StageProfile.Work::firstBytes))
                .bind("doubles", stage.work().map(StageProfile.Work::doubles))
                .execute());
    }

    /** Empty if it has none. */
    public List<StageProfile> of(Winner winner) {
        Subject subject = winner.subject();
        return database.list(
                StageTable::stage,
                "SELECT * FROM stages WHERE (kernel, shape, device, trial) = (?, ?, ?, ?) ORDER BY position",
                subject.kernel(),
                subject.shape(),
                subject.device(),
                winner.key());
    }

    private static StageProfile stage(ResultSet row) throws SQLException {
        return new StageProfile(
                new StageLabel(row.getString("description"), lines(row, "lines"), lines(row, "call_lines")),
                row.getString("result"),
                Optional.ofNullable(row.getString("unscheduled")).map(StageProfile.Unscheduled::valueOf),
                row.getDouble("runs"),
                row.getObject("time_ns") == null ? OptionalDouble.empty() : OptionalDouble.of(row.getDouble("time_ns")),
                row.getObject("bytes") == null
                        ? Optional.empty()
                        : Optional.of(new StageProfile.Work(
                                row.getDouble("operations"),
                                row.getLong("bytes"),
                                row.getLong("first_bytes"),
                                row.getBoolean("doubles"))));
    }

    private static List<Integer> lines(ResultSet row, String column) throws SQLException {
        return Rows.parse(row.getString(column), new TypeReference<List<Integer>>() {});
    }
}
