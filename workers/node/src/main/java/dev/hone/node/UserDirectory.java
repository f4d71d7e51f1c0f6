package dev.hone.node;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.hone.model.HoneException;
import dev.hone.model.TemporaryDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.StreamSupport;

/**
 * The private directory that all of one user's processes on a host share, for their locks and loopback keys. It is found
 * by uid, so it is the same whatever their {@code HOME} and {@code TMPDIR}, and needs no account.
 */
public final class UserDirectory {
    private static final int GROUP_AND_OTHERS = 0077;
    private static final int WRITABLE_BY_OTHERS = 0022;
    private static final int STICKY = 01000;

    /** Java knows a user only by an account's name. */
    private static final int UID = uid();

    private UserDirectory() {}

    /** Makes it if it is missing. The system may clear it at any time, so callers do not keep the result. */
    public static Path find() {
        return find(List.of(Path.of("/dev/shm"), Path.of("/tmp"), TemporaryDirectory.path()));
    }

    /** In the first of some directories that can hold it. */
    static Path find(List<Path> parents) {
        for (Path parent : parents) {
            try {
                Optional<Path> found = protectsEntries(parent) ? findOrCreate(parent) : Optional.empty();
                if (found.isPresent() && Files.isWritable(found.get())) {
                    return found.get();
                }
            } catch (IOException _) {
                // It is missing or read-only.
            }
        }
        throw HoneException.environment(
                "cannot make a private directory for locks and keys in any of %s\nSet TMPDIR to a directory of your own."
                        .formatted(parents.stream().distinct().toList()));
    }

    /** Whether other users are kept from renaming or replacing what this one puts there. */
    private static boolean protectsEntries(Path parent) throws IOException {
        int mode = (int) Files.getAttribute(parent, "unix:mode");
        return (mode & STICKY) != 0 || (mode & WRITABLE_BY_OTHERS) == 0;
    }

    /** Any user can take a name first. Names are tried in one order, so that processes which start together agree. */
    private static Optional<Path> findOrCreate(Path parent) throws IOException {
        String name = "hone-" + UID;
        if (isPrivateDirectory(parent.resolve(name))) {
            return Optional.of(parent.resolve(name));
        }
        try (DirectoryStream<Path> numbered = Files.newDirectoryStream(parent, name + ".*")) {
            Optional<Path> existing = StreamSupport.stream(numbered.spliterator(), false)
                    .filter(UserDirectory::isPrivateDirectory)
                    .min(Path::compareTo);
            if (existing.isPresent()) {
                return existing;
            }
        }
        for (int number = 0; ; number++) {
            Path directory = parent.resolve(number == 0 ? name : name + "." + number);
            try {
                Files.createDirectory(
                        directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
                if (isPrivate(directory)) {
                    return Optional.of(directory);
                }
                // This file system keeps no owners or modes.
                Files.delete(directory);
                return Optional.empty();
            } catch (FileAlreadyExistsException _) {
                if (isPrivateDirectory(directory)) {
                    return Optional.of(directory);
                }
            }
        }
    }

    static boolean isPrivateDirectory(Path path) {
        return Files.isDirectory(path, NOFOLLOW_LINKS) && isPrivate(path);
    }

    /** Whether a file is this user's, and closed to all others. A symbolic link never is. */
    public static boolean isPrivate(Path path) {
        try {
            Map<String, Object> status = Files.readAttributes(path, "unix:uid,mode", NOFOLLOW_LINKS);
            return Integer.valueOf(UID).equals(status.get("uid"))
                    && status.get("mode") instanceof Integer mode
                    && (mode & GROUP_AND_OTHERS) == 0;
        } catch (IOException _) {
            return false;
        }
    }

    /** The user's name is part of a lock's, so that tests can stand for several hosts by setting it. */
    static Path lock(String resource) {
        return find().resolve("%s-%s.lock".formatted(resource, System.getProperty("user.name")));
    }

    private static int uid() {
        try {
            return (int) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
