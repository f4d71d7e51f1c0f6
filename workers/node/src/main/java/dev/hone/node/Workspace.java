package dev.hone.node;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.hone.model.TemporaryDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker's temporary directory. One that a killed worker left is removed by the next to start. */
public final class Workspace implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Workspace.class);
    private static final String PREFIX = "hone-worker-";

    private final Path root;
    private final FileChannel claim;
    private final AtomicLong names = new AtomicLong();

    public Workspace() {
        removeAbandoned();
        TemporaryDirectory.check();
        try {
            root = Files.createTempDirectory(
                    TemporaryDirectory.path(), PREFIX + ProcessHandle.current().pid() + "-");
            // The system drops this lock when the process ends. The name appears only once the lock is held.
            claim = FileChannel.open(root.resolve("claiming"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            claim.lock();
            Files.move(root.resolve("claiming"), root.resolve("claim"));
        } catch (IOException error) {
            TemporaryDirectory.checkAfter(error.toString());
            throw new UncheckedIOException(error);
        }
    }

    private static void removeAbandoned() {
        String own = PREFIX + ProcessHandle.current().pid() + "-";
        try (DirectoryStream<Path> others = Files.newDirectoryStream(TemporaryDirectory.path(), PREFIX + "*")) {
            for (Path other : others) {
                if (!other.getFileName().toString().startsWith(own)
                        && UserDirectory.isPrivateDirectory(other)
                        && isAbandoned(other)) {
                    remove(other);
                }
            }
        } catch (IOException error) {
            LOG.debug("cannot list {}", TemporaryDirectory.path(), error);
        }
    }

    private static boolean isAbandoned(Path directory) {
        try (FileChannel channel = FileChannel.open(directory.resolve("claim"), StandardOpenOption.WRITE)) {
            return channel.tryLock() != null;
        } catch (IOException _) {
            return false;
        }
    }

    public Path root() {
        return root;
    }

    Path newDirectory() {
        try {
            return Files.createDirectory(root.resolve(newName()));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** A name that is new in this workspace. The loader takes two libraries at one path for the same. */
    String newName() {
        return "n" + names.incrementAndGet();
    }

    static void remove(Path directory) {
        try {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        } catch (IOException error) {
            LOG.debug("cannot remove {}", directory, error);
        }
    }

    @Override
    public void close() {
        remove(root);
        try {
            claim.close();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
