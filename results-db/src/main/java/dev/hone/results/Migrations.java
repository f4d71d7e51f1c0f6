package dev.hone.results;

import com.google.common.io.Resources;
import dev.hone.model.HoneException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;

/** Brings a database up to this release's schema. Its version is SQLite's {@code user_version}. */
final class Migrations {
    /** Script n takes version n - 1 to n. A released script never changes. */
    static final List<String> SCRIPTS = Stream.iterate(1, number -> number + 1)
            .map(number -> Migrations.class.getResource(String.format(Locale.ROOT, "%03d.sql", number)))
            .takeWhile(Objects::nonNull)
            .map(Migrations::read)
            .toList();

    /** "Hone" in ASCII. */
    private static final int APPLICATION_ID = 0x486F6E65;

    private Migrations() {}

    /** Applies all that are missing or, if one fails or the database is damaged, none. */
    static void apply(Handle handle, Path file, List<String> scripts) {
        handle.useTransaction(transaction -> {
            int version = version(transaction, file, scripts);
            Integrity.checkStructure(transaction);
            if (version < scripts.size()) {
                scripts.subList(version, scripts.size())
                        .forEach(script -> transaction.createScript(script).executeAsSeparateStatements());
                transaction.execute("PRAGMA application_id = " + APPLICATION_ID);
                transaction.execute("PRAGMA user_version = " + scripts.size());
            }
            if (scripts.equals(SCRIPTS)) {
                Integrity.checkContents(transaction);
            }
        });
    }

    /** Refuses a file that the scripts cannot bring up to date. */
    static int version(Handle handle, Path file, List<String> scripts) {
        refuseNewer(handle, file, scripts);
        int version = number(handle, "PRAGMA user_version");
        if (version < 0 || (!isHone(handle) && number(handle, "SELECT count(*) FROM sqlite_schema") + version > 0)) {
            throw HoneException.environment(file + " is another program's database; name a different file");
        }
        Integrity.checkLength(handle, file);
        return version;
    }

    static void refuseNewer(Handle handle, Path file, List<String> scripts) {
        int version = number(handle, "PRAGMA user_version");
        if (isHone(handle) && version > scripts.size()) {
            throw HoneException.environment(
                    "%s was written by a newer Hone (format %d, and this release reads up to %d); upgrade, or name a different file"
                            .formatted(file, version, scripts.size()));
        }
    }

    private static boolean isHone(Handle handle) {
        return number(handle, "PRAGMA application_id") == APPLICATION_ID;
    }

    private static int number(Handle handle, String query) {
        return handle.createQuery(query).mapTo(int.class).one();
    }

    private static String read(URL script) {
        try {
            return Resources.toString(script, StandardCharsets.UTF_8);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
