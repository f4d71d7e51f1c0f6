package dev.hone.tuner.output;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.UUID;

/**
 * A file's next contents, which take its name only once they are whole. Until then they have no name, so that not even
 * a kill leaves them behind. On a file system that cannot do that, they have a hidden one, which {@link #sweep} removes.
 */
public final class StagedFile implements Closeable {
    /** Earlier releases had no UUID after the process id. */
    private static final String PARTIAL = "\\.partial-[0-9]+(-[0-9a-f-]{36})?";

    private final Path target;
    private final Optional<UnnamedFile> unnamed;
    private final Path path;

    /** The target's directory must exist. */
    public StagedFile(Path target) {
        this.target = target;
        unnamed = UnnamedFile.in(requireNonNull(target.toAbsolutePath().getParent()));
        path = unnamed.map(UnnamedFile::path)
                .orElseGet(() -> target.resolveSibling(
                        ".partial-" + ProcessHandle.current().pid() + "-" + UUID.randomUUID()));
    }

    /** Where to write the contents. */
    public Path path() {
        return path;
    }

    /** Returns once they are on the disk. */
    public void write(byte[] contents) throws IOException {
        try {
            Files.write(path, contents, StandardOpenOption.CREATE, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        } catch (IOException error) {
            throw cannotWrite(target, error);
        }
    }

    /** A program that has the old file open keeps it as it was. */
    public void commit() throws IOException {
        try {
            if (unnamed.isPresent()) {
                Files.deleteIfExists(target);
                unnamed.get().link(target);
            } else {
                Files.move(path, target, StandardCopyOption.ATOMIC_MOVE);
            }
        } catch (IOException error) {
            throw cannotWrite(target, error);
        }
    }

    @Override
    public void close() throws IOException {
        if (unnamed.isPresent()) {
            unnamed.get().close();
        } else {
            Files.deleteIfExists(path);
        }
    }

    /** Only for a directory in which nothing is being staged. */
    static void sweep(Path directory) throws IOException {
        try (DirectoryStream<Path> partials = Files.newDirectoryStream(
                directory, file -> String.valueOf(file.getFileName()).matches(PARTIAL))) {
            for (Path partial : partials) {
                Files.deleteIfExists(partial);
            }
        }
    }

    static IOException cannotWrite(Path file, IOException error) {
        String reason = error instanceof FileSystemException known
                ? Optional.ofNullable(known.getReason()).orElse("permission denied")
                : error.getMessage();
        return new IOException("cannot write %s: %s".formatted(file, reason), error);
    }
}
