package dev.hone.tuner.bundle;

import dev.hone.tuner.output.StagedFile;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/** A gzipped tar file with everything in one folder. It appears whole, or not at all. */
public final class Archive implements AutoCloseable {
    private static final int PLAIN = 0100644;
    private static final int EXECUTABLE = 0100755;

    private final Path file;
    private final StagedFile staged;
    private final TarArchiveOutputStream tar;

    public Archive(Path file) throws IOException {
        this.file = file;
        Files.createDirectories(file.toAbsolutePath().resolveSibling(""));
        staged = new StagedFile(file);
        tar = new TarArchiveOutputStream(
                new GZIPOutputStream(new BufferedOutputStream(Files.newOutputStream(staged.path())), 1 << 16), "UTF-8");
        tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
    }

    /** Whether a file may be written as an archive. The name keeps a slip from replacing a source or a database. */
    public static boolean isValidName(Path file) {
        return String.valueOf(file.getFileName()).matches(".*[^.]\\.(tar\\.gz|tgz)") && !Files.isDirectory(file);
    }

    /** What an archive of some name unpacks to. */
    public static String folder(Path file) {
        return String.valueOf(file.getFileName()).replaceFirst("\\.(tar\\.gz|tgz)$", "");
    }

    public void add(String name, byte[] contents, boolean executable) throws IOException {
        TarArchiveEntry entry = new TarArchiveEntry(folder(file) + "/" + name);
        entry.setSize(contents.length);
        entry.setMode(executable ? EXECUTABLE : PLAIN);
        // A node whose clock is behind would otherwise have tar warn about every file.
        entry.setModTime(0);
        tar.putArchiveEntry(entry);
        tar.write(contents);
        tar.closeArchiveEntry();
    }

    /** A file, or a directory's files. Links are followed. */
    public void add(String name, Path source) throws IOException {
        for (Path each : files(source)) {
            add(
                    Path.of(name).resolve(source.relativize(each)).toString(),
                    Files.readAllBytes(each),
                    Files.isExecutable(each));
        }
    }

    /** A jar, or a directory of classes as one. */
    void addJar(String name, Path source) throws IOException {
        if (!Files.isDirectory(source)) {
            add(name, source);
            return;
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream jar = new ZipOutputStream(bytes)) {
            jar.setLevel(Deflater.NO_COMPRESSION);
            for (Path each : files(source)) {
                jar.putNextEntry(new ZipEntry(source.relativize(each).toString()));
                Files.copy(each, jar);
            }
        }
        add(name, bytes.toByteArray(), false);
    }

    private static List<Path> files(Path source) throws IOException {
        try (Stream<Path> all = Files.walk(source)) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }

    public void commit() throws IOException {
        tar.close();
        staged.commit();
    }

    @Override
    public void close() throws IOException {
        try (staged) {
            tar.close();
        }
    }
}
