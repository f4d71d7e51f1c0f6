package dev.hone.results;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.hone.model.Cache;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.Interval;
import dev.hone.model.Outcome;
import dev.hone.model.StoredDevice;
import dev.hone.model.Usage;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.result.ResultSetException;

/** Converts between records and columns. */
final class Rows {
    private static final ObjectMapper JSON = new ObjectMapper();

    private Rows() {}

    /** Makes a value of the row that a result is at. */
    interface Reader<T> {
        T read(ResultSet row) throws SQLException;
    }

    static <T> List<T> list(Handle handle, Reader<T> reader, String query, Object... arguments) {
        return handle.select(query, arguments).map((row, _) -> reader.read(row)).list();
    }

    /** The part of an INSERT that takes each column from the parameter of its name. */
    static String into(String table, Collection<String> columns) {
        return "INTO %s (%s) VALUES (:%s)".formatted(table, String.join(", ", columns), String.join(", :", columns));
    }

    /** The columns that an outcome has a value for. */
    static Map<String, Object> columns(Outcome outcome) {
        Map<String, Object> columns = new HashMap<>();
        switch (outcome) {
            case Outcome.Rejected(Failure failure) -> {
                columns.put("failure", failure.kind().name());
                columns.put("message", failure.message());
            }
            case Outcome.Measured measured -> {
                columns.put("score", measured.score());
                columns.put("median_ns", measured.medianNanos());
                columns.put("p99_ns", measured.p99Nanos());
                columns.put("histogram", measured.histogram());
                columns.put("partner", measured.partner());
                columns.put("worker", measured.worker());
                measured.usage().ifPresent(usage -> {
                    columns.put("registers", usage.registers());
                    columns.put("shared_bytes", usage.sharedBytes());
                    columns.put("spilled_bytes", usage.spilledBytes());
                });
            }
        }
        return columns;
    }

    static StoredTrial trial(ResultSet row) throws SQLException {
        String failure = row.getString("failure");
        Outcome outcome = failure == null
                ? measured(row)
                : new Outcome.Rejected(new Failure(Failure.Kind.valueOf(failure), row.getString("message")));
        return new StoredTrial(row.getString("key"), texts(row, "config"), outcome);
    }

    static Winner winner(ResultSet row) throws SQLException {
        return new Winner(
                subject(row),
                row.getString("trial"),
                texts(row, "config"),
                measured(row),
                interval(row),
                List.copyOf(parse(row.getString("ties"), new TypeReference<List<LinkedHashMap<String, String>>>() {})),
                Optional.ofNullable(row.getString("rule")).map(Winner.Rule::valueOf),
                new Winner.Origin(
                        row.getString("project"),
                        row.getInt("threads"),
                        Duration.ofNanos(row.getLong("trial_time_ns")),
                        Cache.valueOf(row.getString("cache"))),
                row.getInt("tried"),
                row.getString("field"),
                parse(row.getString("warnings"), new TypeReference<List<String>>() {}));
    }

    static Subject subject(ResultSet row) throws SQLException {
        return new Subject(row.getString("kernel"), row.getString("shape"), row.getString("device"));
    }

    static Interval interval(ResultSet row) throws SQLException {
        return new Interval(row.getDouble("low_ns"), row.getDouble("high_ns"));
    }

    static Device device(ResultSet row) throws SQLException {
        return device(row.getString("hardware"));
    }

    private static Device device(String json) throws SQLException {
        return parse(json, new TypeReference<StoredDevice>() {}).device();
    }

    /** A device's JSON, under another name. */
    static String renamed(String hardware, String name) {
        try {
            return json(device(hardware).named(name));
        } catch (SQLException damaged) {
            throw new ResultSetException("cannot read a device", damaged, null);
        }
    }

    static Outcome.Measured measured(ResultSet row) throws SQLException {
        return new Outcome.Measured(
                row.getDouble("score"),
                row.getDouble("median_ns"),
                row.getDouble("p99_ns"),
                row.getString("histogram"),
                row.getString("partner"),
                row.getString("worker"),
                row.getObject("registers") == null
                        ? Optional.empty()
                        : Optional.of(new Usage(
                                row.getInt("registers"), row.getLong("shared_bytes"), row.getLong("spilled_bytes"))));
    }

    static SequencedMap<String, String> texts(ResultSet row, String column) throws SQLException {
        return parse(row.getString(column), new TypeReference<LinkedHashMap<String, String>>() {});
    }

    static String json(Object value) {
        return JSON.valueToTree(value instanceof Device device ? StoredDevice.of(device) : value)
                .toString();
    }

    static <T> T parse(String json, TypeReference<T> type) throws SQLException {
        try {
            return JSON.readValue(json, type);
        } catch (JsonProcessingException error) {
            throw new SQLException("a row holds damaged JSON", error);
        }
    }
}
