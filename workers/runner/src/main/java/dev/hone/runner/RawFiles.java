package dev.hone.runner;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Moves bytes between files and native memory. Not through a mapping, where a full disk would be a signal and not an error. */
final class RawFiles {
    private RawFiles() {}

    static void read(Path path, MemorySegment memory) {
        try (FileChannel channel = FileChannel.open(path)) {
            for (long done = 0; done < memory.byteSize(); ) {
                int count = channel.read(rest(memory, done));
                if (count < 0) {
                    throw new EOFException(path.toString());
                }
                done += count;
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static FileChannel create(Path path) throws IOException {
        return FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    }

    static void write(FileChannel channel, long position, MemorySegment memory) throws IOException {
        for (long done = 0; done < memory.byteSize(); ) {
            done += channel.write(rest(memory, done), position + done);
        }
    }

    private static ByteBuffer rest(MemorySegment memory, long done) {
        return memory.asSlice(done, Math.min(memory.byteSize() - done, 1 << 30)).asByteBuffer();
    }
}
