package dev.hone.model;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/** Where temporary files go, and the one error for a directory that cannot take them. */
public final class TemporaryDirectory {
    /** Less room than this counts as none, since a tool that ran out of it removes its partial output. */
    private static final int MIN_FREE_BYTES = 1 << 20;

    /** The launcher has the system word its errors in English. */
    private static final List<String> NO_ROOM = List.of("No space left on device", "Disk quota exceeded");

    private TemporaryDirectory() {}

    public static Path path() {
        String named = System.getenv().getOrDefault("TMPDIR", "");
        return Path.of(named.isEmpty() ? System.getProperty("java.io.tmpdir") : named)
                .toAbsolutePath();
    }

    /** Throws unless a library can be written there and loaded. */
    public static void check() {
        Path directory = path();
        if (!Files.isDirectory(directory)) {
            throw unusable(
                    Files.notExists(directory)
                            ? "does not exist"
                            : Files.exists(directory) ? "is not a directory" : "cannot be reached");
        }
        try {
            Path probe = Files.createTempFile(directory, "hone-probe-", "");
            try {
                Files.setPosixFilePermissions(probe, PosixFilePermissions.fromString("rwx------"));
                if (!Files.isExecutable(probe)) {
                    throw unusable("does not allow running code (it is mounted noexec)");
                }
                Files.write(probe, new byte[MIN_FREE_BYTES]);
            } finally {
                Files.deleteIfExists(probe);
            }
        } catch (AccessDeniedException _) {
            throw unusable("cannot be written to (permission denied)");
        } catch (IOException error) {
            String reason = String.valueOf(error instanceof FileSystemException f ? f.getReason() : error.getMessage());
            checkRoom(reason);
            throw unusable("cannot be written to (" + reason + ")");
        }
    }

    /** Throws if the directory is the cause of a failure, given what was said by work that writes nowhere else. */
    public static void checkAfter(String said) {
        checkRoom(said);
        check();
    }

    private static void checkRoom(String said) {
        NO_ROOM.stream().filter(said::contains).findFirst().ifPresent(reason -> {
            throw unusable("is full (%s)".formatted(reason));
        });
    }

    /** The problem is said of the directory, as in "is full". */
    public static HoneException unusable(String problem) {
        return HoneException.environment("the temporary directory %s %s\n".formatted(path(), problem)
                + "Set TMPDIR to a writable directory that has room and allows running code.");
    }
}
