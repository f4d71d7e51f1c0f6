package dev.hone.tuner.bundle;

import dev.hone.model.Device;
import dev.hone.model.HoneException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;

/** Writes a results file. Whenever the process is killed, the file is one that {@link RecordedResults} reads. */
final class ResultsFile implements AutoCloseable {
    private final FileChannel channel;
    private final ResultRecord.Heading heading;
    private final List<ResultRecord> earlier = new ArrayList<>();
    private String digest = "";
    private int records;

    private ResultsFile(FileChannel channel, ResultRecord.Heading heading) {
        this.channel = channel;
        this.heading = heading;
    }

    /** Starts a file, or goes on with one of the same bundle and kind of device. Any other is left as it is. */
    static ResultsFile open(Path file, ResultRecord.Heading heading) throws IOException {
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw HoneException.usage(file + " is not a file; name one with --results");
        }
        Files.createDirectories(file.toAbsolutePath().resolveSibling(""));
        FileChannel channel =
                FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
        try {
            ResultsFile results = new ResultsFile(channel, heading);
            if (isInUse(channel)) {
                throw HoneException.environment("another process is writing " + file);
            }
            if (channel.size() == 0) {
                results.append(RecordedResults.firstLine(heading, 1), heading);
            } else {
                results.resume(file);
            }
            return results;
        } catch (IOException | RuntimeException refused) {
            channel.close();
            throw refused;
        }
    }

    private static boolean isInUse(FileChannel channel) {
        try {
            return channel.tryLock() == null;
        } catch (IOException _) {
            // Clusters' file systems often have no locks. Two writers there break the checksums, and are found out.
            return false;
        }
    }

    private void resume(Path file) throws IOException {
        RecordedResults recorded = RecordedResults.read(file, Channels.newInputStream(channel));
        if (!recorded.heading().bundle().equals(heading.bundle())) {
            throw HoneException.input(file + " holds another bundle's results; name a new file with --results");
        }
        if (!recorded.heading().device().equals(heading.device())) {
            throw HoneException.environment(
                    "%s was measured on another kind of device; name a new file with --results\n  then: %s\n  now:  %s"
                            .formatted(file, describe(recorded.heading().device()), describe(heading.device())));
        }
        earlier.addAll(recorded.events().values());
        earlier.addAll(recorded.peaks().values());
        earlier.addAll(recorded.ofRanges().values());
        digest = recorded.lastDigest();
        records = recorded.records();
        // This changes no byte that stays, unless an editor has saved the file.
        write(recorded.text(), 0);
        channel.truncate(recorded.text().length());
    }

    private static String describe(Device device) {
        return device.description() + "; " + device.details();
    }

    /** The records but the heading that the file held when it was opened. */
    List<ResultRecord> earlier() {
        return earlier;
    }

    /** The count follows the record to the disk, so that it never promises one that is not there. */
    synchronized void add(ResultRecord line) throws IOException {
        append("", line);
        write(RecordedResults.firstLine(heading, records).strip(), 0);
    }

    private void append(String prefix, ResultRecord line) throws IOException {
        String record = Json.MAPPER.writerFor(ResultRecord.class).writeValueAsString(line);
        digest = RecordedResults.digest(digest, record);
        write(prefix + RecordedResults.line(digest, record), channel.size());
        channel.force(false);
        records++;
    }

    private void write(String text, long position) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(text.getBytes(StandardCharsets.US_ASCII));
        while (bytes.hasRemaining()) {
            channel.write(bytes, position + bytes.position());
        }
    }

    /** Safe to call from another thread. Nothing is added afterwards. */
    @Override
    public synchronized void close() throws IOException {
        channel.close();
    }
}
