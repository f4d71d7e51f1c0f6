package dev.hone.bench.qualify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.hone.cli.Table;
import dev.hone.model.HoneException;
import dev.hone.tuner.bundle.Json;
import dev.hone.tuner.output.StagedFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The verdicts of all runs of one archive. Each is on disk as soon as it is known. */
final class CaseResults {
    static final String FAILURES = "failures.txt";
    private static final String FILE_NAME = "verdicts.json";

    /** Parts with more cases than this show those that passed as one row. */
    private static final int MAX_LISTED = 12;

    private record Stored(String archive, String device, List<CaseResult> verdicts) {}

    private final Path directory;
    private final String archive;
    private final String device;
    private final List<CaseResult> verdicts = new ArrayList<>();

    CaseResults(Path directory, String archive, String device) throws IOException {
        this.directory = Files.createDirectories(directory);
        this.archive = archive;
        this.device = device;
        Path file = directory.resolve(FILE_NAME);
        if (Files.exists(file)) {
            Stored stored = Json.MAPPER.readValue(file.toFile(), Stored.class);
            if (!stored.archive.equals(archive) || !stored.device.equals(device)) {
                throw HoneException.input(
                        file + " holds the verdicts of another archive or device; name a new directory with --out");
            }
            verdicts.addAll(stored.verdicts);
        }
    }

    boolean isSettled(Part part, String name) {
        return verdicts.stream()
                .anyMatch(each -> each.part() == part
                        && each.name().equals(name)
                        && each.outcome().isGood());
    }

    /** Drops what a part has to try again. */
    void reopen(Part part) {
        verdicts.removeIf(each -> each.part() == part && !each.outcome().isGood());
    }

    /** Replaces an earlier verdict on the case. */
    void add(CaseResult result) {
        verdicts.removeIf(each -> each.part() == result.part() && each.name().equals(result.name()));
        verdicts.add(result);
        verdicts.sort(Comparator.comparing(CaseResult::part));
        String failures = verdicts.stream()
                .filter(each -> each.outcome() == CaseResult.Outcome.FAILED)
                .map(each -> "==== %s: %s%n%s%n".formatted(each.part(), each.name(), each.evidence()))
                .collect(joining("\n", "Failures on " + device + "\n\n", ""));
        try {
            write(FILE_NAME, Json.MAPPER.writeValueAsBytes(new Stored(archive, device, verdicts)));
            write(FAILURES, failures.getBytes(UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private void write(String name, byte[] contents) throws IOException {
        try (StagedFile file = new StagedFile(directory.resolve(name))) {
            file.write(contents);
            file.commit();
        }
    }

    boolean areGood() {
        return verdicts.stream().allMatch(each -> each.outcome().isGood());
    }

    void print(PrintWriter out) {
        List<CaseResult> rows = new ArrayList<>();
        for (Part part : Part.values()) {
            List<CaseResult> own = new ArrayList<>(
                    verdicts.stream().filter(each -> each.part() == part).toList());
            if (own.isEmpty()) {
                rows.add(CaseResult.notRun(part, "all", ""));
            }
            if (own.size() > MAX_LISTED) {
                for (CaseResult.Outcome outcome : List.of(CaseResult.Outcome.PASSED, CaseResult.Outcome.NOT_RUN)) {
                    long count = own.stream()
                            .filter(each -> each.outcome() == outcome)
                            .count();
                    if (count > 1) {
                        own.removeIf(each -> each.outcome() == outcome);
                        rows.add(new CaseResult(part, count + " cases", outcome, "", ""));
                    }
                }
            }
            rows.addAll(own);
        }
        new Table<CaseResult>()
                .left("part", CaseResult::part)
                .left("case", CaseResult::name)
                .left("verdict", CaseResult::outcome)
                .left("", CaseResult::detail)
                .print(rows, out);
    }
}
