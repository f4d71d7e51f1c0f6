package dev.hone.node;

import dev.hone.model.HoneException;
import dev.hone.runner.driver.Card;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps one user's workers off each other's GPUs. The system drops the lock of a process that ends. */
record GpuClaim(Card card, Path file, FileChannel lock, Optional<Object> inode) implements AutoCloseable {
    /** Closing any descriptor of a file drops the process's lock on it, so one that is held is not opened again. */
    private static final Set<String> HELD = ConcurrentHashMap.newKeySet();

    /** Empty if a worker holds the card. */
    static Optional<GpuClaim> of(Card card) {
        Path file = UserDirectory.lock("gpu-" + card.identity());
        if (!HELD.add(card.identity())) {
            return Optional.empty();
        }
        try {
            GpuClaim claim = new GpuClaim(
                    card,
                    file,
                    FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                    inode(file));
            if (claim.lock.tryLock() != null) {
                return Optional.of(claim);
            }
            claim.close();
            return Optional.empty();
        } catch (IOException error) {
            HELD.remove(card.identity());
            throw new UncheckedIOException(error);
        }
    }

    /** This claim, or a new one on its card if the system has cleared the user's directory, as a logout may. */
    GpuClaim renewed() {
        if (inode(file).equals(inode)) {
            return this;
        }
        close();
        return of(card).orElseThrow(
                        () -> HoneException.environment("another Hone worker has taken the GPU at " + card.bus()));
    }

    private static Optional<Object> inode(Path file) {
        try {
            return Optional.of(
                    Files.readAttributes(file, BasicFileAttributes.class).fileKey());
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    @Override
    public synchronized void close() {
        if (lock.isOpen()) {
            try {
                lock.close();
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            } finally {
                HELD.remove(card.identity());
            }
        }
    }
}
