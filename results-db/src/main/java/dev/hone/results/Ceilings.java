package dev.hone.results;

import java.util.EnumMap;
import java.util.Map;

/** The stored rooflines. A rate is in operations or bytes a nanosecond. */
public record Ceilings(ResultsDatabase database) {
    public void save(DeviceKind kind, Ceiling ceiling, double rate) {
        database.execute(
                "INSERT OR REPLACE INTO ceilings VALUES (?, ?, ?, ?)", hardware(kind), kind.threads(), ceiling, rate);
    }

    public Map<Ceiling, Double> of(DeviceKind kind) {
        return database.use(handle -> handle.select(
                        "SELECT * FROM ceilings WHERE hardware = ? AND threads = ?", hardware(kind), kind.threads())
                .reduceResultSet(new EnumMap<>(Ceiling.class), (rates, row, _) -> {
                    rates.put(Ceiling.valueOf(row.getString("kind")), row.getDouble("rate"));
                    return rates;
                }));
    }

    /** A device's name depends on what else the database holds, and its speed does not. */
    private static String hardware(DeviceKind kind) {
        return Rows.json(kind.device().named(""));
    }
}
