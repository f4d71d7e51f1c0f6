package dev.hone.results;

import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** What a database has taken in from bundles. */
public record Imports(ResultsDatabase database) {
    /** Everything that the work writes to the database is one transaction, and no other writer comes between. */
    public <T> T atomically(Supplier<T> work) {
        return database.use(handle -> handle.inTransaction(_ -> {
            T result = work.get();
            database.flush();
            return result;
        }));
    }

    /** The checksums of the lines that have been merged. */
    public Set<String> digests() {
        return Set.copyOf(database.list(row -> row.getString(1), "SELECT digest FROM imported"));
    }

    public void add(String digest, long run, String device) {
        database.execute("INSERT INTO imported VALUES (?, ?, ?)", digest, run, device);
    }

    /** The names of the devices that results were imported for, the latest first. */
    public List<String> devices() {
        return database.list(
                row -> row.getString(1), "SELECT device FROM imported GROUP BY device ORDER BY max(run) DESC");
    }
}
