package dev.hone.tuner.output;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Linux's {@code O_TMPFILE}, for which Java has no call: a file that vanishes with its process unless it is given a name. */
@SuppressWarnings("restricted")
record UnnamedFile(int descriptor) implements AutoCloseable {
    private static final int O_DIRECTORY = System.getProperty("os.arch").equals("aarch64") ? 0x4000 : 0x10000;
    private static final int O_TMPFILE = 0x400000 | O_DIRECTORY;
    private static final int O_RDWR = 2;
    private static final int O_CLOEXEC = 0x80000;
    private static final int AT_FDCWD = -100;
    private static final int AT_SYMLINK_FOLLOW = 0x400;

    private static final MethodHandle OPEN =
            function("open", List.of(ADDRESS, JAVA_INT, JAVA_INT), Linker.Option.firstVariadicArg(2));
    private static final MethodHandle LINKAT =
            function("linkat", List.of(JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, JAVA_INT));
    private static final MethodHandle CLOSE = function("close", List.of(JAVA_INT));

    /** Empty if the directory cannot have one, as on NFS. */
    static Optional<UnnamedFile> in(Path directory) {
        try (Arena arena = Arena.ofConfined()) {
            int descriptor = call(OPEN, string(arena, directory), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
            if (descriptor < 0) {
                return Optional.empty();
            }
            UnnamedFile file = new UnnamedFile(descriptor);
            // This fails, since the name is taken. The first call takes milliseconds, which a commit should not.
            file.tryLink(directory);
            return Optional.of(file);
        }
    }

    /** By which this process can open it. */
    Path path() {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    /** The name must be free. */
    void link(Path name) throws IOException {
        if (!tryLink(name)) {
            throw new IOException("it cannot be added to its directory");
        }
    }

    private boolean tryLink(Path name) {
        try (Arena arena = Arena.ofConfined()) {
            return call(LINKAT, AT_FDCWD, string(arena, path()), AT_FDCWD, string(arena, name), AT_SYMLINK_FOLLOW) == 0;
        }
    }

    @Override
    public void close() {
        call(CLOSE, descriptor);
    }

    private static MemorySegment string(Arena arena, Path path) {
        Charset names = Charset.forName(System.getProperty("sun.jnu.encoding"));
        return arena.allocateFrom(JAVA_BYTE, (path.toAbsolutePath() + "\0").getBytes(names));
    }

    private static MethodHandle function(String name, List<MemoryLayout> parameters, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name),
                FunctionDescriptor.of(JAVA_INT, parameters.toArray(MemoryLayout[]::new)),
                options);
    }

    private static int call(MethodHandle function, Object... arguments) {
        try {
            return (int) function.invokeWithArguments(arguments);
        } catch (Throwable error) {
            throw new LinkageError("cannot call the C library", error);
        }
    }
}
