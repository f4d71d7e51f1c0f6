package dev.hone.results;

import com.google.common.hash.Hashing;
import dev.hone.model.Cache;
import dev.hone.model.Failure;
import dev.hone.model.StageProfile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.Objects;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;

/** Finds damage in a database. SQLite has no checksums, and reads the missing end of a page as zeros. */
final class Integrity {
    /** Its message says what is damaged. {@link ResultsDatabase} adds the file and the remedy. */
    static final class Damage extends RuntimeException {
        Damage(String message) {
            super(message);
        }
    }

    private Integrity() {}

    static void checkLength(Handle handle, Path file) {
        int page = handle.createQuery("PRAGMA page_size").mapTo(int.class).one();
        try {
            // SQLite takes a file of one byte for an empty database, and itself notices whole pages that are missing.
            if (Files.size(file) % page != 0) {
                throw new Damage("it ends in the middle of a page");
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** For a database of any format. */
    static void checkStructure(Handle handle) {
        String finding = handle.createQuery("PRAGMA integrity_check(1)")
                .mapTo(String.class)
                .first();
        if (!finding.equals("ok")) {
            throw new Damage(finding.lines().toList().getLast());
        }
        handle.createQuery("PRAGMA foreign_key_check")
                .map((row, _) -> "a row of %s refers to one of %s that is gone"
                        .formatted(row.getString("table"), row.getString("parent")))
                .findFirst()
                .ifPresent(orphan -> {
                    throw new Damage(orphan);
                });
    }

    /** Compares sources, winners' MLIR and libraries with their digests, and parses the words and dates, in this release's format. */
    static void checkContents(Handle handle) {
        handle.createQuery("SELECT digest, text FROM sources")
                .map((row, _) -> digest(row.getString("text")).equals(row.getString("digest")))
                .forEach(matches -> require(matches, "a stored source"));
        Rows.list(handle, Integrity::mlir, "SELECT * FROM winners");
        Exports.read(handle);
        checkValues(handle, "SELECT failure FROM trials", Failure.Kind::valueOf);
        checkValues(handle, "SELECT kind FROM ceilings", Ceiling::valueOf);
        checkValues(handle, "SELECT unscheduled FROM stages", StageProfile.Unscheduled::valueOf);
        checkValues(
                handle,
                "SELECT cache FROM winners UNION SELECT cache FROM problems UNION SELECT cache FROM standings",
                Cache::valueOf);
        checkValues(handle, "SELECT started FROM runs UNION SELECT ended FROM runs", Instant::parse);
    }

    private static void checkValues(Handle handle, String query, Consumer<String> parser) {
        for (String value : handle.createQuery(query)
                .mapTo(String.class)
                .filter(Objects::nonNull)
                .set()) {
            try {
                parser.accept(value);
            } catch (IllegalArgumentException | DateTimeException _) {
                throw new Damage("a row holds a word or a date that cannot be read");
            }
        }
    }

    /** Of a row of the winners. */
    static String mlir(ResultSet row) throws SQLException {
        String mlir = row.getString("mlir");
        String digest = row.getString("mlir_digest");
        require(digest == null || digest.equals(digest(mlir)), "the MLIR of " + Rows.subject(row));
        return mlir;
    }

    static void require(boolean matches, String what) {
        if (!matches) {
            throw new Damage(what + " does not match its checksum");
        }
    }

    static String digest(String text) {
        return digest(text.getBytes(StandardCharsets.UTF_8));
    }

    static String digest(byte[] bytes) {
        return Hashing.sha256().hashBytes(bytes).toString();
    }
}
