package dev.hone.node;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A file lock that a suspended process cannot keep. A holder writes to the file each second, and a process that waits
 * replaces a file that has gone quiet.
 */
final class CoreLock implements AutoCloseable {
    private static final int QUIET_SECONDS = 3;
    private static final Set<CoreLock> OPEN = ConcurrentHashMap.newKeySet();

    static {
        var _ = Executors.newSingleThreadScheduledExecutor(
                        Thread.ofPlatform().daemon().factory())
                .scheduleWithFixedDelay(() -> OPEN.forEach(CoreLock::tend), 1, 1, TimeUnit.SECONDS);
    }

    private final Path file;
    private final FileChannel channel;
    private volatile boolean held;
    private volatile @Nullable Object identity;
    private @Nullable FileTime written;
    private int quiet;

    private CoreLock(Path file) throws IOException {
        this.file = file;
        channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
    }

    /**
     * Not for a virtual thread, which closing the channel would not wake. The file is asked for again if it goes during
     * the wait, since its directory may have gone too.
     */
    static CoreLock acquire(Supplier<Path> file, boolean shared) throws IOException {
        while (true) {
            CoreLock lock = new CoreLock(file.get());
            try {
                lock.identity = lock.attributes().fileKey();
                OPEN.add(lock);
                lock.take(shared);
                lock.held = true;
                return lock;
            } catch (ClosedByInterruptException interrupted) {
                throw interrupted;
            } catch (ClosedChannelException | NoSuchFileException _) {
                // The file was replaced, and the next turn waits on the new one.
            } finally {
                if (!lock.held) {
                    lock.close();
                }
            }
        }
    }

    private void take(boolean shared) throws IOException {
        if (channel.tryLock(0, Long.MAX_VALUE, shared) == null) {
            CoreWaits.begin();
            try {
                channel.lock(0, Long.MAX_VALUE, shared);
            } finally {
                CoreWaits.end();
            }
        }
    }

    /** Closing any descriptor of a file drops the process's locks on it, so nothing here opens it again. */
    private void tend() {
        try {
            if (held) {
                channel.write(ByteBuffer.allocate(1), 0);
                return;
            }
            BasicFileAttributes now = attributes();
            quiet = now.lastModifiedTime().equals(written) ? quiet + 1 : 0;
            written = now.lastModifiedTime();
            if (!now.fileKey().equals(identity)) {
                close();
            } else if (quiet >= QUIET_SECONDS) {
                Files.delete(file);
                close();
            }
        } catch (IOException _) {
            if (!held) {
                close();
            }
        }
    }

    private BasicFileAttributes attributes() throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class);
    }

    @Override
    public void close() {
        OPEN.remove(this);
        try {
            channel.close();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
