package dev.hone.runner;

import dev.hone.runner.driver.Native;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The pipe that this process was given as standard output. Drivers and the kernels that print write to descriptor 1, so
 * the pipe moves to another, and that one goes to the log.
 */
final class StandardOutput extends OutputStream {
    private static final int OUT = 1;
    private static final int LOG = 2;
    private static final Native COPY_TO = Native.libc("dup2", "i(ii)");
    private static final Native WRITE = Native.libc("write", "l(ipl)");

    private final int pipe = (int) Native.libc("dup", "i(i)").call(OUT);

    StandardOutput() {
        COPY_TO.call(LOG, OUT);
    }

    /** What native code prints while some work runs. */
    static byte[] capture(Runnable work) throws IOException {
        Native flush = Native.libc("fflush", "i(p)");
        Path file = Files.createTempFile("hone-printed", null);
        try (Arena arena = Arena.ofConfined()) {
            int descriptor = (int) Native.libc("creat", "i(pi)").call(arena.allocateFrom(file.toString()), 0);
            flush.call(MemorySegment.NULL);
            COPY_TO.call(descriptor, OUT);
            Native.libc("close", "i(i)").call(descriptor);
            work.run();
            flush.call(MemorySegment.NULL);
            return Files.readAllBytes(file);
        } finally {
            COPY_TO.call(LOG, OUT);
            Files.delete(file);
        }
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value});
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment rest =
                    arena.allocate(length).copyFrom(MemorySegment.ofArray(bytes).asSlice(offset, length));
            while (rest.byteSize() > 0) {
                long written = (long) WRITE.call(pipe, rest, rest.byteSize());
                if (written < 0) {
                    throw new IOException("the parent has gone");
                }
                rest = rest.asSlice(written);
            }
        }
    }
}
