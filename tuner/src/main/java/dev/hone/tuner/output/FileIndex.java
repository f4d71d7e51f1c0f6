package dev.hone.tuner.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.hone.model.HoneException;
import dev.hone.results.Subject;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The list of the files that Hone wrote in a directory, a line of JSON each, which is also the directory's lock. A file is
 * added before it appears and its old line is dropped afterwards, so the list covers whichever version a kill leaves.
 */
final class FileIndex implements Closeable {
    static final String FILE_NAME = ".hone-files";

    private static final String HEADING = "# The files that Hone wrote here. It replaces or removes no others.\n";
    private static final ObjectMapper JSON = new ObjectMapper()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES);

    /** The winners are those inside a library. */
    record Entry(String path, String sha256, List<Subject> winners) {}

    private final Path file;
    private final FileChannel channel;
    private final List<Entry> entries = new ArrayList<>();

    private FileIndex(Path file, FileChannel channel) {
        this.file = file;
        this.channel = channel;
    }

    /** Waits for any other process that has it open. */
    static FileIndex open(Path directory) throws IOException {
        Path file = directory.resolve(FILE_NAME);
        if (Files.exists(file, NOFOLLOW_LINKS) && !Files.isRegularFile(file, NOFOLLOW_LINKS)) {
            throw foreign(file);
        }
        while (true) {
            Optional<Object> before = identity(file);
            FileChannel channel = FileChannel.open(
                    file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
            try {
                channel.lock();
                // The last holder deletes a list that is empty, and a lock on a deleted file keeps nobody out.
                if (before.isPresent() && before.equals(identity(file))) {
                    FileIndex index = new FileIndex(file, channel);
                    index.read();
                    return index;
                }
            } catch (IOException | RuntimeException error) {
                channel.close();
                throw error;
            }
            channel.close();
        }
    }

    private static Optional<Object> identity(Path file) throws IOException {
        try {
            return Optional.of(
                    Files.readAttributes(file, BasicFileAttributes.class).fileKey());
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    private void read() throws IOException {
        String text = new String(Channels.newInputStream(channel).readAllBytes(), UTF_8);
        if (!text.startsWith(HEADING.strip()) && !HEADING.startsWith(text)) {
            throw foreign(file);
        }
        text.lines().flatMap(FileIndex::parse).distinct().forEach(entries::add);
    }

    private static Stream<Entry> parse(String line) {
        try {
            return Stream.ofNullable(JSON.readValue(line, Entry.class));
        } catch (JsonProcessingException _) {
            // The heading, or a line that a kill cut short.
            return Stream.empty();
        }
    }

    private static HoneException foreign(Path file) {
        return HoneException.environment(file + " is not the list that Hone keeps of its files; move it away");
    }

    List<Entry> entries() {
        return List.copyOf(entries);
    }

    void add(Collection<Entry> more) throws IOException {
        List<Entry> fresh =
                more.stream().filter(entry -> !entries.contains(entry)).toList();
        if (fresh.isEmpty()) {
            return;
        }
        long end = entries.isEmpty() ? 0 : channel.size();
        try {
            write((end == 0 ? HEADING : "\n") + lines(fresh), end);
        } catch (IOException error) {
            channel.truncate(end);
            throw StagedFile.cannotWrite(file, error);
        }
        entries.addAll(fresh);
    }

    /** It writes over what is there, and so needs no room on the disk. */
    void removeIf(Predicate<Entry> outdated) throws IOException {
        entries.removeIf(outdated);
        String text = HEADING + lines(entries);
        if (!text.equals(new String(Channels.newInputStream(channel.position(0)).readAllBytes(), UTF_8))) {
            write(text, 0);
        }
    }

    private static String lines(List<Entry> some) {
        return some.stream()
                .sorted(Comparator.comparing(Entry::path))
                .map(entry -> JSON.valueToTree(entry) + "\n")
                .collect(joining());
    }

    private void write(String text, long position) throws IOException {
        ByteBuffer bytes = UTF_8.encode(text);
        channel.position(position);
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
        channel.truncate(channel.position());
        channel.force(false);
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            if (entries.isEmpty()) {
                Files.deleteIfExists(file);
            }
        }
    }
}
