package dev.hone.tuner.bundle;

import com.fasterxml.jackson.core.JacksonException;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.node.Devices;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.tuning.Ranking;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SequencedMap;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A results file that has been read and found whole. Each record's checksum covers the one before it, and the first line
 * counts the records, so a file that was cut short is told from one whose writer was killed.
 *
 * @param events by their checksums
 * @param peaks likewise
 * @param ofRanges likewise
 * @param lastDigest the last record's checksum
 * @param text the file as it was written, without a record that was only partly so
 */
public record RecordedResults(
        ResultRecord.Heading heading,
        SequencedMap<String, ResultRecord.Event> events,
        SequencedMap<String, ResultRecord.Peak> peaks,
        SequencedMap<String, ResultRecord.OfRange> ofRanges,
        String lastDigest,
        String text) {
    /** A file with no ranges is written as version 1, which differs in nothing else. */
    static final int VERSION = 2;

    private static final int MAX_BYTES = 256 << 20;
    private static final int DIGEST_LENGTH = 32;
    private static final Pattern FIRST_LINE =
            Pattern.compile("\\{\"format\":\"hone-results\",\"version\":(\\d{1,9})(?:,\"records\": *(\\d{1,9})}\n)?");
    private static final Pattern RECORD = Pattern.compile("\\{\"check\":\"(\\w+)\",\"record\":(.*)}");

    /** A device's name becomes a folder's, and its model a word of a command. */
    private static final Pattern WORD = Pattern.compile("[a-z0-9][a-z0-9_.+-]{0,56}");

    /** Always of one length, so that it can be written over. */
    static String firstLine(ResultRecord.Heading heading, int records) {
        return String.format(
                Locale.ROOT,
                "{\"format\":\"hone-results\",\"version\":%d,\"records\":%9d}\n",
                heading.tasks().stream().anyMatch(BundleTask::isAnchor) ? VERSION : 1,
                records);
    }

    static String digest(String previous, String record) {
        return Keys.ofBytes((previous + record).getBytes(StandardCharsets.ISO_8859_1))
                .substring(0, DIGEST_LENGTH);
    }

    static String line(String digest, String record) {
        return "{\"check\":\"" + digest + "\",\"record\":" + record + "}\n";
    }

    public static RecordedResults read(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw HoneException.input(file + (Files.exists(file) ? " is not a file" : ": no such file"));
        }
        try (InputStream input = Files.newInputStream(file)) {
            return read(file, input);
        }
    }

    static RecordedResults read(Path file, InputStream input) throws IOException {
        byte[] bytes = input.readNBytes(MAX_BYTES + 1);
        String text = asWritten(bytes);
        Matcher firstLine = FIRST_LINE.matcher(text);
        if (!firstLine.lookingAt()) {
            throw HoneException.input(file + " is not a results file, such as a bundle's `measure` writes");
        }
        int version = Integer.parseInt(firstLine.group(1));
        if (version > VERSION) {
            throw HoneException.input(
                    "%s was written by a newer Hone (format %d, and this release reads up to %d); upgrade"
                            .formatted(file, version, VERSION));
        }
        if (version < 1 || firstLine.group(2) == null) {
            throw damaged(file, "its first line is incomplete");
        }
        if (bytes.length > MAX_BYTES) {
            throw HoneException.input(
                    "%s is larger than %d MiB, the limit for a results file".formatted(file, MAX_BYTES >> 20));
        }
        int promised = Integer.parseInt(firstLine.group(2));
        List<String> lines = Splitter.on('\n').omitEmptyStrings().splitToList(text.substring(firstLine.end()));
        boolean interrupted = !text.endsWith("\n") && lines.size() > promised;
        RecordedResults recorded =
                parse(file, firstLine.group(), interrupted ? lines.subList(0, lines.size() - 1) : lines);
        if (recorded.records() < promised) {
            throw damaged(file, "it ends after %d of its %d records".formatted(recorded.records(), promised));
        }
        return recorded;
    }

    /** Undoes what an editor or a shell on Windows does: a byte order mark, UTF-16, and its line ends. */
    private static String asWritten(byte[] bytes) {
        boolean wide = bytes.length > 0 && (bytes[0] == (byte) 0xFF || bytes[0] == (byte) 0xFE);
        String text = new String(bytes, wide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8);
        return CharMatcher.is('\uFEFF').trimLeadingFrom(text).replace("\r\n", "\n");
    }

    private static RecordedResults parse(Path file, String firstLine, List<String> lines) {
        List<ResultRecord> records = new ArrayList<>();
        SequencedMap<String, ResultRecord.Event> events = new LinkedHashMap<>();
        SequencedMap<String, ResultRecord.Peak> peaks = new LinkedHashMap<>();
        SequencedMap<String, ResultRecord.OfRange> ofRanges = new LinkedHashMap<>();
        List<Set<String>> keys = new ArrayList<>();
        String digest = "";
        for (String line : lines) {
            String place = "line " + (records.size() + 2);
            Matcher parts = RECORD.matcher(line);
            if (!parts.matches() || !parts.group(1).equals(digest(digest, parts.group(2)))) {
                throw damaged(file, place + " does not match its checksum");
            }
            digest = parts.group(1);
            ResultRecord record;
            try {
                record = Json.MAPPER.readValue(parts.group(2), ResultRecord.class);
            } catch (JacksonException error) {
                throw damaged(file, place + " cannot be read");
            }
            switch (record) {
                case ResultRecord.Heading heading
                when records.isEmpty() && isSound(heading) ->
                    heading.tasks()
                            .forEach(task -> keys.add(task.candidates().stream()
                                    .map(BundleTask.Entry::key)
                                    .collect(Collectors.toSet())));
                case ResultRecord.Event event
                when event.task() >= 0 && event.task() < keys.size() && isSound(event, keys.get(event.task())) ->
                    events.put(digest, event);
                case ResultRecord.Peak peak when !records.isEmpty() && peak.work() > 0 -> peaks.put(digest, peak);
                case ResultRecord.OfRange event
                when !records.isEmpty() && RangeRecords.isSound(event) -> ofRanges.put(digest, event);
                case null, default -> throw damaged(file, place + " makes no sense");
            }
            records.add(record);
        }
        if (records.isEmpty()) {
            throw damaged(file, "it ends before its heading does");
        }
        return new RecordedResults(
                (ResultRecord.Heading) records.getFirst(),
                events,
                peaks,
                ofRanges,
                digest,
                firstLine + String.join("\n", lines) + "\n");
    }

    private static boolean isSound(ResultRecord.Heading heading) {
        Device device = heading.device();
        return WORD.matcher(device.name()).matches()
                && WORD.matcher(device.model()).matches()
                && device.model().equals(heading.origin().compiledFor().model())
                && heading.origin().threads() > 0;
    }

    private static boolean isSound(ResultRecord.Event event, Set<String> keys) {
        return switch (event) {
            case ResultRecord.Trial trial -> keys.contains(trial.key()) && isSound(trial.outcome(), keys);
            case ResultRecord.Final held ->
                !held.finalists().isEmpty()
                        && Set.copyOf(Lists.transform(held.finalists(), ResultRecord.Finalist::key))
                                        .size()
                                == held.finalists().size()
                        && held.finalists().stream()
                                .allMatch(each -> keys.contains(each.key())
                                        && each.outcome() instanceof Outcome.Measured
                                        && isSound(each.outcome(), keys))
                        && Ranking.canRank(held.rounds().values());
            case ResultRecord.Obstacle _ -> true;
        };
    }

    private static boolean isSound(Outcome outcome, Set<String> keys) {
        return !(outcome instanceof Outcome.Measured measured)
                || (Ranking.isTime(measured.score())
                        && Ranking.isTime(measured.medianNanos())
                        && keys.contains(measured.partner()));
    }

    private static HoneException damaged(Path file, String reason) {
        return HoneException.input("%s is damaged: %s; copy it from the node again".formatted(file, reason));
    }

    /** The path that was bundled. */
    public Path project() {
        return Path.of(heading.origin().project());
    }

    /** Whether it was measured under another release's checks, so that none of it can be exported. */
    boolean isOutdated() {
        return heading.tasks().stream()
                .flatMap(task -> task.candidates().stream())
                .anyMatch(entry -> !entry.key().startsWith(Origin.KEY_PREFIX));
    }

    /** The export is compiled again, and must be the code that was measured. */
    public void requireToolchain(Toolchain toolchain) {
        String then = heading.origin().toolchain();
        String now = Devices.fingerprint(toolchain, heading.device());
        if (!now.equals(then) && !isOutdated()) {
            throw HoneException.environment(
                    "the results are stale, and are not merged, since the bundle was compiled with another toolchain or other flags; import them where it was made, or make a new bundle\n  then: %s\n  now:  %s"
                            .formatted(then, now));
        }
    }

    int records() {
        return 1 + events.size() + peaks.size() + ofRanges.size();
    }
}
