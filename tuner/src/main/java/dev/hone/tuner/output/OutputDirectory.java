package dev.hone.tuner.output;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import dev.hone.model.HoneException;
import dev.hone.results.Subject;
import dev.hone.tuner.plan.Keys;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;

/** A directory that Hone shares with its user, locked against other writers. Paths are relative to it. */
public final class OutputDirectory implements Closeable {
    /** A file lock does not keep out other threads. The JVM takes this too as it ends, so Ctrl-C waits for a commit. */
    private static final ReentrantLock IN_USE = new ReentrantLock();

    static {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(IN_USE::lock));
        } catch (IllegalStateException _) {
            // The JVM is ending already, so nothing may begin.
            Thread.ofPlatform().start(IN_USE::lock);
        }
    }

    /** A file and its contents. The winners are those inside a library. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record File(String path, byte[] contents, List<Subject> winners) {
        public File(String path, byte[] contents) {
            this(path, contents, List.of());
        }

        private FileIndex.Entry entry() {
            return new FileIndex.Entry(path, Keys.ofBytes(contents), winners);
        }
    }

    private final Path root;
    private final FileIndex index;

    private OutputDirectory(Path root, FileIndex index) {
        this.root = root;
        this.index = index;
    }

    /** Creates it if need be. */
    public static OutputDirectory open(Path root) throws IOException {
        IN_USE.lock();
        try {
            Files.createDirectories(root);
            return new OutputDirectory(root, FileIndex.open(root));
        } catch (IOException | RuntimeException error) {
            IN_USE.unlock();
            throw error;
        }
    }

    /** Holds a directory open for some work. */
    public static <T> T locked(Path root, IOFunction<OutputDirectory, T> work) {
        try (OutputDirectory out = open(root)) {
            return work.apply(out);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public static boolean isIndexed(Path root) {
        return Files.exists(root.resolve(FileIndex.FILE_NAME));
    }

    public Path resolve(String path) {
        return root.resolve(path);
    }

    /** Empty unless it is an ordinary file, which a link is not. */
    public Optional<byte[]> read(String path) throws IOException {
        return Files.isRegularFile(resolve(path), NOFOLLOW_LINKS)
                ? Optional.of(Files.readAllBytes(resolve(path)))
                : Optional.empty();
    }

    /** The files that Hone wrote, whatever has become of them since. */
    public List<String> written() {
        return index.entries().stream().map(FileIndex.Entry::path).distinct().toList();
    }

    /** Whether a file is there as Hone wrote it. */
    public boolean owns(String path) throws IOException {
        return read(path)
                .map(Keys::ofBytes)
                .filter(digest -> entries(path).anyMatch(entry -> entry.sha256().equals(digest)))
                .isPresent();
    }

    /** Whether writing a file would destroy something that is not Hone's. */
    public boolean isInTheWay(File file) throws IOException {
        return Files.exists(resolve(file.path()), NOFOLLOW_LINKS) && !isCurrent(file) && !owns(file.path());
    }

    public boolean isCurrent(File file) throws IOException {
        Path path = resolve(file.path());
        return Files.isRegularFile(path) && Arrays.equals(Files.readAllBytes(path), file.contents());
    }

    /** The winners that Hone put into a library, if that is still there. */
    public List<Subject> winners(String library) {
        return Files.exists(resolve(library))
                ? entries(library)
                        .flatMap(entry -> entry.winners().stream())
                        .distinct()
                        .toList()
                : List.of();
    }

    private Stream<FileIndex.Entry> entries(String path) {
        return index.entries().stream().filter(entry -> entry.path().equals(path));
    }

    /** Notes files as Hone's own. */
    public void adopt(Collection<File> files) throws IOException {
        index.add(files.stream().map(File::entry).toList());
    }

    /**
     * Writes some files, and removes others if they are Hone's. Nothing changes until all new contents are on the disk.
     * Then every outdated file goes before any new one comes, so the two never meet. The last of the files goes first
     * and comes last, so that where it is, all are. A file that is right already keeps its time stamp.
     */
    public void commit(List<File> files, Collection<String> obsolete) throws IOException {
        refuseWhatIsInTheWay(files);
        List<Path> removed = new ArrayList<>();
        for (String path : obsolete) {
            if (owns(path)) {
                removed.add(resolve(path));
            }
        }
        List<File> changed = changed(files, !removed.isEmpty());
        List<String> paths =
                Stream.concat(files.stream().map(File::path), obsolete.stream()).toList();
        Set<Path> folders = folders(paths);
        for (Path folder : Stream.concat(Stream.of(root), folders.stream()).toList()) {
            if (Files.isDirectory(folder)) {
                StagedFile.sweep(folder);
            }
        }
        try (Closer closer = Closer.create()) {
            // Those that were there and empty may be the user's.
            List<Path> mayBecomeEmpty = new ArrayList<>();
            for (Path folder : folders) {
                if (!isEmptyDirectory(folder)) {
                    mayBecomeEmpty.add(folder);
                }
            }
            closer.register(() -> removeEmpty(mayBecomeEmpty));
            List<StagedFile> staged = new ArrayList<>();
            for (File file : changed) {
                MoreFiles.createParentDirectories(resolve(file.path()));
                staged.add(closer.register(new StagedFile(resolve(file.path()))));
                staged.getLast().write(file.contents());
            }
            adopt(files);
            for (File file : changed.reversed()) {
                Files.deleteIfExists(resolve(file.path()));
            }
            for (Path file : removed) {
                Files.deleteIfExists(file);
            }
            for (StagedFile file : staged) {
                file.commit();
            }
        }
        List<FileIndex.Entry> current = files.stream().map(File::entry).toList();
        index.removeIf(entry -> paths.contains(entry.path()) && !current.contains(entry));
    }

    private void refuseWhatIsInTheWay(List<File> files) throws IOException {
        List<String> lines = new ArrayList<>();
        for (File file : files) {
            if (isInTheWay(file)) {
                lines.add(resolve(file.path())
                        + (written().contains(file.path())
                                ? " has changed since Hone wrote it"
                                : " was not written by Hone, or has changed since"));
            }
        }
        if (!lines.isEmpty()) {
            throw HoneException.environment(
                    "nothing in %s is replaced, since\n  %s\nMove or delete %s, or name another directory with --out."
                            .formatted(
                                    root, String.join("\n  ", lines), lines.size() == 1 ? "that file" : "those files"));
        }
    }

    private List<File> changed(List<File> files, boolean removesAny) throws IOException {
        List<File> changed = new ArrayList<>();
        for (File file : files) {
            boolean marksEnd = file.path().equals(files.getLast().path())
                    && (removesAny || !changed.isEmpty())
                    && owns(file.path());
            if (marksEnd || !isCurrent(file)) {
                changed.add(file);
            }
        }
        return changed;
    }

    /** Those between the root and some files, each before its parent. */
    private Set<Path> folders(List<String> paths) {
        Set<Path> folders = new TreeSet<>(Comparator.reverseOrder());
        for (String path : paths) {
            for (Path folder = Path.of(path).getParent(); folder != null; folder = folder.getParent()) {
                folders.add(root.resolve(folder));
            }
        }
        return folders;
    }

    private static void removeEmpty(List<Path> folders) throws IOException {
        for (Path folder : folders) {
            if (isEmptyDirectory(folder)) {
                Files.delete(folder);
            }
        }
    }

    private static boolean isEmptyDirectory(Path folder) throws IOException {
        return Files.isDirectory(folder, NOFOLLOW_LINKS)
                && MoreFiles.listFiles(folder).isEmpty();
    }

    @Override
    public void close() throws IOException {
        try {
            index.close();
        } finally {
            IN_USE.unlock();
        }
    }
}
