package dev.hone.cli;

import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** A database that Hone wrote in format 7, with the kernels {@code scale} and {@code shift}, whose sources are gone. */
final class Format7 {
    static final String DEVICE = "cpu-x86-64-v3";

    private Format7() {}

    static Path copyTo(Path file) throws IOException {
        Files.createDirectories(file.getParent());
        try (InputStream bytes = new GZIPInputStream(
                Resources.getResource(Format7.class, "export/format7.db.gz").openStream())) {
            Files.copy(bytes, file);
        }
        return file;
    }

    /** With its export around it, and no list of Hone's files. */
    static Path folder(Path directory) throws IOException {
        Path database = copyTo(directory.resolve("results.db"));
        export(database, directory).exits(0);
        Files.delete(directory.resolve(".hone-files"));
        return database;
    }

    /** With no toolchain to be found. */
    static Invocation export(Path database, Path out, Object... more) {
        return Invocation.hone(
                Map.of("PATH", ""),
                Stream.concat(Stream.of("export", "--db", database, "--out", out), Stream.of(more))
                        .toArray());
    }

    /** Of a directory's files, less its database and Hone's list. */
    static Map<String, String> digests(Path root) throws IOException {
        Map<String, String> digests = new TreeMap<>();
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(each -> Files.isRegularFile(each, LinkOption.NOFOLLOW_LINKS))
                    .toList()) {
                digests.put(
                        root.relativize(file).toString(),
                        Hashing.sha256().hashBytes(Files.readAllBytes(file)).toString());
            }
        }
        digests.remove("results.db");
        digests.remove(".hone-files");
        return digests;
    }
}
