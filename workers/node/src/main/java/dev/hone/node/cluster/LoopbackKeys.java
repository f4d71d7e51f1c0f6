package dev.hone.node.cluster;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.hone.model.HoneException;
import dev.hone.node.UserDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;

/** The keys that one user's coordinators and workers share on loopback, which the first to need them makes. */
final class LoopbackKeys {
    private LoopbackKeys() {}

    /** From a directory that only this user can enter. */
    static Tls load(Path parent) {
        Path keys = parent.resolve("keys");
        if (!Files.exists(keys.resolve(Certificates.KEY), LinkOption.NOFOLLOW_LINKS)) {
            try {
                create(keys);
            } catch (IOException error) {
                throw HoneException.environment(
                        "cannot write the keys for loopback in %s: %s\nMake room there, or name other keys with --tls."
                                .formatted(parent, error.getMessage()));
            }
        }
        String hint = "Remove %s, and Hone makes new keys.".formatted(keys);
        Stream.concat(Stream.of(keys), Certificates.FILES.stream().map(keys::resolve))
                .filter(path -> Files.exists(path, LinkOption.NOFOLLOW_LINKS) && !UserDirectory.isPrivate(path))
                .findFirst()
                .ifPresent(path -> {
                    throw HoneException.environment(
                            "%s is not private, so another user may have read or written it\n%s".formatted(path, hint));
                });
        return Tls.read(keys, hint);
    }

    /** A rename replaces no directory that has files, so the first whole set stays. */
    private static void create(Path keys) throws IOException {
        Path partial = Files.createTempDirectory(keys.getParent(), "keys-");
        try {
            Certificates.create(partial);
            Files.move(partial, keys, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException error) {
            MoreFiles.deleteRecursively(partial, RecursiveDeleteOption.ALLOW_INSECURE);
            if (!Files.exists(keys, LinkOption.NOFOLLOW_LINKS)) {
                throw error;
            }
        }
    }
}
