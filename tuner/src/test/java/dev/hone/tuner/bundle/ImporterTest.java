package dev.hone.tuner.bundle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.JavaRuntime;
import dev.hone.node.bundle.Platform;
import dev.hone.node.bundle.Prebuilt;
import dev.hone.results.Imports;
import dev.hone.results.RunResults;
import dev.hone.results.StoredTrial;
import dev.hone.results.Winner;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;

/** Several bundles, files and devices in one database. */
class ImporterTest {
    private static final Platform PLATFORM = Platform.of(Workshop.TOOLCHAIN, "cpu");
    private static final OptionalInt ONE = OptionalInt.of(1);

    private static RecordedResults first;

    private RoundTrip roundTrip;

    private static RoundTrip roundTrip(Path directory) throws IOException {
        Files.writeString(
                directory.resolve("kernels.tensor"),
                "func square(N: constexpr, x: f32[N, N]) -> f32[N, N] { return matmul(x, x) }\n");
        Files.writeString(directory.resolve("hone.toml"), "[kernels.square]\nshapes = [{ N = 24 }]");
        return new RoundTrip(directory);
    }

    private static RecordedResults round(RoundTrip roundTrip, Optional<Duration> budget) throws IOException {
        try (Workspace workspace = new Workspace()) {
            Destination destination = Destination.latest(PLATFORM, ONE, roundTrip.database());
            return roundTrip.measure(
                    roundTrip.pack(destination, 3, 0, workspace).stage(), System.getenv(), budget);
        }
    }

    @BeforeAll
    static void measure(@TempDir Path directory) throws IOException {
        RoundTrip roundTrip = roundTrip(directory);
        try (var _ = roundTrip.database()) {
            first = round(roundTrip, Optional.empty());
        }
    }

    @BeforeEach
    void open(@TempDir Path directory) throws IOException {
        roundTrip = roundTrip(directory);
    }

    @AfterEach
    void close() {
        roundTrip.database().close();
    }

    private static TuningResult result(Importer.Result result) {
        assertThat(result.summary().errors()).isEmpty();
        return result.summary().results().getFirst();
    }

    private static List<String> tried(RecordedResults recorded) {
        return recorded.events().values().stream()
                .filter(ResultRecord.Trial.class::isInstance)
                .map(event -> ((ResultRecord.Trial) event).key())
                .toList();
    }

    /** Another file of the first bundle. */
    private RecordedResults forged(Device device, List<? extends ResultRecord.Event> events) throws IOException {
        ResultRecord.Heading heading = first.heading();
        Path file = Files.createTempFile(roundTrip.directory(), "forged", ".jsonl");
        try (ResultsFile results = ResultsFile.open(
                file, new ResultRecord.Heading(heading.bundle(), heading.origin(), device, heading.tasks()))) {
            for (ResultRecord.Event event : events) {
                results.add(event);
            }
        }
        return RecordedResults.read(file);
    }

    /** The first file, as another release with another toolchain would have written it. */
    private RecordedResults outdated() throws IOException {
        List<ResultRecord> records = new ArrayList<>();
        for (ResultRecord record :
                Iterables.concat(List.of(first.heading()), first.events().values())) {
            String json = Json.MAPPER.writerFor(ResultRecord.class).writeValueAsString(record);
            records.add(Json.MAPPER.readValue(
                    json.replace('"' + Origin.KEY_PREFIX, "\"").replace("LLVM ", "LLVM 1"), ResultRecord.class));
        }
        Path file = roundTrip.directory().resolve("outdated.jsonl");
        try (ResultsFile results = ResultsFile.open(file, (ResultRecord.Heading) records.removeFirst())) {
            for (ResultRecord record : records) {
                results.add(record);
            }
        }
        return RecordedResults.read(file);
    }

    @Test
    void anotherReleasesFileReplacesNoCurrentWinner() throws IOException {
        Importer.Result current = roundTrip.merge(first);
        RecordedResults outdated = outdated();
        outdated.requireToolchain(Workshop.TOOLCHAIN);
        Importer.Result old = roundTrip.merge(outdated);

        assertThat(old.candidates()).isEqualTo(3);
        assertThat(old.summary().results()).isEmpty();
        assertThat(old.summary().warnings()).contains("a final of square N=24 does not replace the stored winner");
        assertThat(roundTrip.database().winners(old.device().name()))
                .containsExactly(result(current).winner().orElseThrow());
        assertThat(new RunResults(roundTrip.database()).latest())
                .singleElement()
                .matches(last -> last.winner().isPresent());
    }

    @Test
    void anotherReleasesResultsAreMeasuredAgain() throws IOException {
        String device = roundTrip.merge(outdated()).device().name();
        String old = roundTrip.database().winners(device).getFirst().key();

        RecordedResults next = round(roundTrip, Optional.empty());
        assertThat(next.heading().tasks().getFirst().candidates())
                .allMatch(entry -> entry.score().isEmpty());
        assertThat(result(roundTrip.merge(next)).winner().orElseThrow().key()).isNotEqualTo(old);
        assertThat(roundTrip.database().problems("square")).hasSize(2);
    }

    /** In which the first candidate is far ahead. */
    private static ResultRecord.Final finalOf(String... keys) {
        List<ResultRecord.Finalist> finalists = new ArrayList<>();
        for (String key : keys) {
            finalists.add(Records.finalist(key, 100 + 100 * finalists.size()));
        }
        return new ResultRecord.Final(0, Duration.ZERO, finalists, List.of());
    }

    private static Map<String, String> configuration(String key) {
        return new FileLog(first.heading().tasks().getFirst())
                .configuration(key)
                .values();
    }

    @Test
    void aSecondBundleSkipsWhatIsKnownAndHasTheWinnerDefendItself() throws IOException {
        Importer.Result before = roundTrip.merge(first);
        RecordedResults second = round(roundTrip, Optional.empty());
        Importer.Result after = roundTrip.merge(second);

        FileLog log = new FileLog(first.heading().tasks().getFirst());
        first.events().values().forEach(log::replay);
        String winner = log.incumbentKey().orElseThrow();
        assertThat(result(before).winner().orElseThrow().configuration()).isEqualTo(configuration(winner));
        assertThat(tried(second)).isNotEmpty().doesNotContainAnyElementsOf(tried(first));
        assertThat(((ResultRecord.Final) second.events().lastEntry().getValue()).finalists())
                .map(ResultRecord.Finalist::key)
                .contains(winner, tried(first).getFirst());
        assertThat(after.device()).isEqualTo(before.device());
        List<StoredTrial> trials = result(after).trials();
        assertThat(result(after).winner().orElseThrow().tried())
                .isEqualTo(trials.size())
                .isEqualTo(tried(first).size() + tried(second).size());
        assertThat(trials.stream().map(StoredTrial::key))
                .containsAll(trials.stream()
                        .map(trial -> ((Outcome.Measured) trial.outcome()).partner())
                        .toList());
    }

    @Test
    void aScoreThatTheNodeCorrectedIsTheOneImported() throws IOException {
        String key = tried(first).getFirst();
        Importer.Result result = roundTrip.merge(forged(
                first.heading().device(),
                List.of(
                        new ResultRecord.Trial(0, Duration.ZERO, key, Records.measured(key, 1810)),
                        new ResultRecord.Trial(0, Duration.ZERO, key, Records.measured(key, 150)),
                        finalOf(key))));

        assertThat(roundTrip.database().trials(result(result).plan().problem().key()))
                .map(trial -> ((Outcome.Measured) trial.outcome()).score())
                .containsExactly(150.0);
    }

    @Test
    void anotherDevicesResultsStandApart() throws IOException {
        CpuDevice own = (CpuDevice) first.heading().device();
        Device other = own.describedAs("Another maker's", own.extensions());
        Importer.Result here = roundTrip.merge(first);
        Importer.Result there =
                roundTrip.merge(forged(other, List.of(finalOf(tried(first).getLast()))));

        assertThat(List.of(
                        here.device().name(),
                        there.device().name(),
                        Workshop.TARGET.device().name()))
                .doesNotHaveDuplicates();
        assertThat(result(there).trials()).hasSize(1);
        assertThat(roundTrip.database().winners(here.device().name()))
                .containsExactly(result(here).winner().orElseThrow());
        assertThat(new Imports(roundTrip.database()).devices())
                .startsWith(there.device().name());
    }

    @Test
    void onlyAFinalistThatBeatTheWinnerAndNeverFailedReplacesIt() throws IOException {
        Device device = first.heading().device();
        List<String> keys = tried(first);
        Winner winner = result(roundTrip.merge(forged(device, List.of(finalOf(keys.get(0))))))
                .winner()
                .orElseThrow();
        Outcome wrong = new Outcome.Rejected(new Failure(Failure.Kind.WRONG, "off by one"));

        Importer.Result apart = roundTrip.merge(forged(device, List.of(finalOf(keys.get(1)))));
        roundTrip.merge(forged(device, List.of(new ResultRecord.Trial(0, Duration.ZERO, keys.get(1), wrong))));
        Importer.Result failed = roundTrip.merge(forged(device, List.of(finalOf(keys.get(1), keys.get(0)))));
        Importer.Result beaten = roundTrip.merge(forged(device, List.of(finalOf(keys.get(2), keys.get(0)))));

        assertThat(apart.summary().warnings()).anyMatch(warning -> warning.contains("lacked the stored winner"));
        assertThat(result(apart).winner()).contains(winner);
        assertThat(result(failed).winner().map(Winner::key)).contains(winner.key());
        assertThat(result(beaten).winner().orElseThrow().configuration()).isEqualTo(configuration(keys.get(2)));
    }

    @Test
    void theEndOfABudgetIsBlamedOnNoCandidate() throws IOException {
        RecordedResults cut = round(roundTrip, Optional.of(Duration.ofMillis(20)));

        assertThat(cut.events().values())
                .noneMatch(event -> event instanceof ResultRecord.Obstacle
                        || (event instanceof ResultRecord.Trial trial && trial.outcome() instanceof Outcome.Rejected));
    }

    @Test
    @EnabledOnOs(architectures = "amd64")
    void aNodeThatCannotRunTheCodeIsRefused() {
        Prebuilt nothing = new Prebuilt(roundTrip.directory(), Map.of(), Map.of());

        assertThatThrownBy(() -> Platform.of(Workshop.TOOLCHAIN, "cpu:bdver4").discover(nothing, 1))
                .hasMessageContainingAll("cannot run code for bdver4", "xop");
        assertThatThrownBy(() -> PLATFORM.discover(nothing, 100_000)).hasMessageContaining("up to 100000 threads");
    }

    @Test
    void aJavaWithNoJlinkIsNamed() {
        assertThatThrownBy(() -> new JavaRuntime(roundTrip.directory()))
                .hasMessageContainingAll("jlink", roundTrip.directory().toString(), "JAVA_HOME");
    }
}
