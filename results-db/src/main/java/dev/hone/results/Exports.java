package dev.hone.results;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import dev.hone.model.Device;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.TreeMap;
import org.jdbi.v3.core.Handle;

/** Stores each device's library with a digest of its row and its files, and checks that on reading. */
final class Exports {
    private Exports() {}

    static void save(Handle transaction, Export export) {
        String device = export.device().name();
        transaction.execute("DELETE FROM exports WHERE device = ?", device);
        transaction.execute(
                "INSERT INTO exports VALUES (?, ?, ?, ?, ?, NULL)",
                device,
                Rows.json(export.device()),
                export.toolchain(),
                export.key(),
                export.manifest());
        export.files()
                .forEach((path, contents) ->
                        transaction.execute("INSERT INTO export_files VALUES (?, ?, ?)", device, path, contents));
        updateDigest(transaction, device);
    }

    static void updateDigest(Handle transaction, String device) {
        String digest = transaction
                .select("SELECT * FROM exports WHERE device = ?", device)
                .map((row, _) -> digest(row, files(transaction, device)))
                .one();
        transaction.execute("UPDATE exports SET digest = ? WHERE device = ?", digest, device);
    }

    static List<Export> read(Handle transaction) {
        return Rows.list(transaction, row -> verified(transaction, row), "SELECT * FROM exports ORDER BY device");
    }

    private static Export verified(Handle handle, ResultSet row) throws SQLException {
        String name = row.getString("device");
        SequencedMap<String, byte[]> files = files(handle, name);
        String digest = row.getString("digest");
        Integrity.require(digest == null || digest.equals(digest(row, files)), "the library for " + name);
        Device device = Rows.device(row);
        Export export =
                new Export(device, row.getString("toolchain"), row.getString("key"), row.getString("manifest"), files);
        if (digest == null) {
            Integrity.require(name.equals(device.name()) && matchesManifest(handle, export), "the library for " + name);
        }
        return export;
    }

    /** Before format 8, the manifest has the shared library's digest, and the winners have a second copy of the MLIR. */
    private static boolean matchesManifest(Handle handle, Export export) throws SQLException {
        for (JsonNode entry : Rows.parse(export.manifest(), new TypeReference<List<JsonNode>>() {})) {
            byte[] library = export.files().get(inFolder(entry.path("library")));
            byte[] mlir = export.files().get(inFolder(entry.path("mlir")));
            if (library == null
                    || mlir == null
                    || !Integrity.digest(library)
                            .equals(entry.path("library_sha256").asText())) {
                return false;
            }
            List<String> copies = Rows.list(
                    handle,
                    row -> row.getString(1),
                    "SELECT mlir FROM winners JOIN finals ON finals.id = final WHERE trial = ?",
                    entry.path("key").asText());
            if (!copies.stream().allMatch(copy -> Arrays.equals(copy.getBytes(StandardCharsets.UTF_8), mlir))) {
                return false;
            }
        }
        return true;
    }

    private static String inFolder(JsonNode path) {
        return path.asText().substring(path.asText().indexOf('/') + 1);
    }

    private static String digest(ResultSet row, SequencedMap<String, byte[]> files) throws SQLException {
        List<String> parts = new ArrayList<>();
        for (String column : List.of("device", "hardware", "toolchain", "key", "manifest")) {
            parts.add(Integrity.digest(row.getString(column)));
        }
        new TreeMap<>(files)
                .forEach((path, contents) -> parts.add(Integrity.digest(path) + Integrity.digest(contents)));
        return Integrity.digest(String.join("", parts));
    }

    private static SequencedMap<String, byte[]> files(Handle handle, String device) {
        return handle.select("SELECT path, contents FROM export_files WHERE device = ? ORDER BY rowid", device)
                .reduceResultSet(new LinkedHashMap<>(), (files, row, _) -> {
                    files.put(row.getString("path"), row.getBytes("contents"));
                    return files;
                });
    }
}
