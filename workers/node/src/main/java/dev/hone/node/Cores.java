package dev.hone.node;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Keeps one user's workers on a host from compiling or checking while any of them is timing. */
final class Cores {
    private static final Path FILE =
            Path.of(System.getProperty("java.io.tmpdir"), "hone-cores-" + System.getProperty("user.name") + ".lock");

    /** A process can hold a file lock only once, so its own workers take turns. */
    private static final ReentrantLock TURN = new ReentrantLock(true);

    private Cores() {}

    static <T> T shared(Supplier<T> work) {
        return holding(true, work);
    }

    static <T> T alone(Supplier<T> work) {
        return holding(false, work);
    }

    private static <T> T holding(boolean shared, Supplier<T> work) {
        TURN.lock();
        try (FileChannel channel = FileChannel.open(
                        FILE, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
                FileLock _ = channel.lock(0, Long.MAX_VALUE, shared)) {
            return work.get();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        } finally {
            TURN.unlock();
        }
    }
}
