package dev.hone.results;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableMap;
import dev.hone.model.Cache;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Interval;
import dev.hone.model.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResultsDatabaseTest {
    private static final Subject SUBJECT = new Subject("gemm'); DROP TABLE trials; --", "N=8", "cpu-test");
    private static final Outcome.Measured FAST =
            new Outcome.Measured(10.5, 11.25, 14, "histogram", "partner", "worker");
    private static final Outcome WRONG =
            new Outcome.Rejected(new Failure(Failure.Kind.WRONG, "r\u00e9sultat \"faux\"\n"));

    private static final List<Function<Path, ResultsDatabase>> OPENERS =
            List.of(ResultsDatabase::snapshot, ResultsDatabase::openExisting, ResultsDatabase::open);

    private Path file;

    @BeforeEach
    void nameFile(@TempDir Path directory) {
        file = directory.resolve("my results?mode=ro#100%.db");
    }

    private static StoredTrial trial(String key, Outcome outcome) {
        return new StoredTrial(key, new LinkedHashMap<>(ImmutableMap.of("Z", "1", "a.tile", key)), outcome);
    }

    private static Winner winner(String key) {
        return new Winner(
                SUBJECT,
                key,
                trial(key, FAST).configuration(),
                FAST,
                new Interval(10, 12),
                List.of(trial("tie", FAST).configuration()),
                Optional.of(Winner.Rule.STORED),
                new Winner.Origin("kernels", 2, Duration.ofMillis(30), Cache.COLD),
                2,
                "field",
                List.of("weak"));
    }

    private void fill() {
        try (ResultsDatabase database = ResultsDatabase.open(file)) {
            long run = database.startRun(Map.of());
            database.saveTrial(run, SUBJECT, "problem", trial("b", FAST));
            database.saveTrial(run, SUBJECT, "problem", trial("a", WRONG));
            database.saveFinal(run, Map.of("b", FAST), winner("b"), "source", "mlir");
        }
    }

    private void assertWhole() {
        assertWhole(winner("b"));
    }

    private void assertWhole(Winner winner) {
        byte[] before = assertThat(file).binaryContent().actual();
        ResultsDatabase.snapshot(file).close();
        assertThat(file).hasBinaryContent(before);
        for (Function<Path, ResultsDatabase> opener : OPENERS) {
            try (ResultsDatabase database = opener.apply(file)) {
                assertThat(database.trials("problem")).containsExactly(trial("b", FAST), trial("a", WRONG));
                assertThat(database.winners("cpu-test")).containsExactly(winner);
                assertThat(database.exports()).isEmpty();
            }
        }
    }

    private Handle raw() {
        return Jdbi.open("jdbc:sqlite:" + file.toUri());
    }

    @Test
    void keepsTrialsAndWinners() {
        fill();
        assertWhole();
        try (ResultsDatabase database = ResultsDatabase.open(file)) {
            assertThat(database.trials("another")).isEmpty();
            assertThat(database.winners("cpu-other")).isEmpty();
        }
    }

    @Test
    void aWinnerFoundWrongNeverWinsAgain() {
        fill();
        try (ResultsDatabase database = ResultsDatabase.open(file)) {
            long run = database.startRun(Map.of());
            database.saveTrial(run, SUBJECT, "problem", trial("b", WRONG));
            database.saveTrial(run, SUBJECT, "problem", trial("b", FAST));
            assertThat(database.trials("problem")).containsExactly(trial("b", WRONG), trial("a", WRONG));
            assertThat(database.winners("cpu-test")).isEmpty();
        }
    }

    @Test
    void aTrialThatIsMeasuredAgainKeepsItsPlaceAndTakesTheNewTime() {
        fill();
        try (ResultsDatabase database = ResultsDatabase.open(file)) {
            StoredTrial again = trial("b", new Outcome.Measured(3, 4, 5, "", "c", "other"));
            database.saveTrial(database.startRun(Map.of()), SUBJECT, "problem", again);
            assertThat(database.trials("problem")).containsExactly(again, trial("a", WRONG));
        }
    }

    @Test
    void aFinalThatFailsHalfWayChangesNothing() {
        fill();
        try (ResultsDatabase database = ResultsDatabase.open(file)) {
            assertThatThrownBy(() -> database.saveFinal(1, Map.of("b", FAST), winner("unknown"), "source", "mlir"))
                    .isInstanceOf(HoneException.class);
        }
        assertWhole();
        try (Handle handle = raw()) {
            assertThat(handle.createQuery("SELECT count(*) FROM finals")
                            .mapTo(int.class)
                            .one())
                    .isOne();
        }
    }

    @Test
    void migratesWithItsRows() {
        fill();
        try (Handle handle = raw()) {
            List<String> later = later("ALTER TABLE trials ADD COLUMN note TEXT DEFAULT 'old'");
            Migrations.apply(handle, file, later);
            Migrations.apply(handle, file, later);
            assertThat(handle.createQuery("SELECT key || note FROM trials ORDER BY id")
                            .mapTo(String.class)
                            .list())
                    .containsExactly("bold", "aold");
        }
        assertRefusedUntouched("was written by a newer Hone");
    }

    @Test
    void opensTheFirstFormatWholeButForALibraryThatCannotBeWrittenOut() {
        fill();
        try (ResultsDatabase database = ResultsDatabase.open(file)) {
            database.saveExport(new Export(
                    Tunings.device("any"),
                    "toolchain",
                    "b",
                    "[]",
                    new LinkedHashMap<>(Map.of("libkernels.so", new byte[1]))));
        }

        Path filled = file;
        file = file.resolveSibling("first.db");
        try (Handle handle = raw()) {
            Migrations.apply(handle, file, Migrations.SCRIPTS.subList(0, 1));
            handle.execute("ATTACH ? AS filled", filled.toUri().toString());
            for (String table : List.of("runs", "sources", "trials", "finals", "winners", "exports", "export_files")) {
                List<String> columns = handle.select("SELECT name FROM pragma_table_info(?, 'main')", table)
                        .mapTo(String.class)
                        .list();
                handle.execute(
                        "INSERT INTO main.%s SELECT %s FROM filled.%1$s".formatted(table, String.join(",", columns)));
            }
        }
        Winner full = winner("b");
        assertWhole(new Winner(
                SUBJECT,
                "b",
                full.configuration(),
                FAST,
                new Interval(FAST.medianNanos(), FAST.medianNanos()),
                List.of(),
                Optional.empty(),
                new Winner.Origin("kernels", 2, full.origin().trialTime(), Cache.WARM),
                full.tried(),
                "",
                full.warnings()));
    }

    @Test
    void aDeferredTrialIsThereOnceItIsFlushedReadOrClosed() {
        try (ResultsDatabase database = ResultsDatabase.open(file);
                ResultsDatabase other = ResultsDatabase.open(file)) {
            long run = database.startRun(Map.of());
            database.deferTrial(run, SUBJECT, "problem", trial("a", FAST));
            database.flush();
            assertThat(other.trials("problem")).hasSize(1);
            database.deferTrial(run, SUBJECT, "problem", trial("b", FAST));
            assertThat(database.trials("problem")).hasSize(2);
            database.deferTrial(run, SUBJECT, "problem", trial("c", FAST));
        }
        try (ResultsDatabase database = ResultsDatabase.open(file)) {
            assertThat(database.trials("problem")).hasSize(3);
        }
    }

    @Test
    void aMigrationThatFailsChangesNothing() {
        fill();
        try (Handle handle = raw()) {
            assertThatThrownBy(() -> Migrations.apply(handle, file, later("DELETE FROM winners; NONSENSE")))
                    .isInstanceOf(JdbiException.class);
        }
        assertWhole();
    }

    private static List<String> later(String script) {
        return Stream.concat(Migrations.SCRIPTS.stream(), Stream.of(script)).toList();
    }

    @Test
    void refusesAnotherProgramsDatabase() {
        try (Handle handle = raw()) {
            handle.execute("CREATE TABLE recipes (name)");
        }
        assertRefusedUntouched("is another program's database");
    }

    @Test
    void leavesTheJournalOfANewerHoneAlone() throws IOException {
        fill();
        Path killed = file.resolveSibling("killed.db");
        try (Handle handle = raw()) {
            handle.execute("PRAGMA user_version = 1000");
            handle.createQuery("PRAGMA journal_mode = WAL").mapTo(String.class).one();
            handle.execute("DELETE FROM winners");
            Files.copy(file, killed);
            Files.copy(Path.of(file + "-wal"), Path.of(killed + "-wal"));
        }
        file = killed;
        assertRefusedUntouched("was written by a newer Hone");
        assertThat(Path.of(killed + "-wal")).isNotEmptyFile();
    }

    @Test
    void onlyOpenCreatesAFile() {
        assertThatThrownBy(() -> ResultsDatabase.snapshot(file)).hasMessageContaining("there is no results database");
        assertThatThrownBy(() -> ResultsDatabase.openExisting(file))
                .hasMessageContaining("there is no results database");
        assertThat(file.getParent()).isEmptyDirectory();
    }

    @Test
    void aSnapshotHoldsUpNoWriterAndTakesNoWrites() {
        fill();
        try (ResultsDatabase snapshot = ResultsDatabase.snapshot(file);
                ResultsDatabase database = ResultsDatabase.open(file)) {
            database.deleteWinner(SUBJECT);
            assertThat(snapshot.winners("cpu-test")).hasSize(1);
            assertThatThrownBy(() -> snapshot.deleteWinner(SUBJECT)).hasMessageContaining("readonly");
        }
    }

    @Test
    void refusesATornFile() throws IOException {
        fill();
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 5000));
        assertRefusedUntouched("If it is damaged, move it away");
    }

    @Test
    void refusesAFileThatIsNoDatabase() throws IOException {
        Files.writeString(file, "notes\n".repeat(100));
        assertRefusedUntouched("not a database");
    }

    private void assertRefusedUntouched(String message) {
        byte[] before = assertThat(file).binaryContent().actual();
        for (Function<Path, ResultsDatabase> opener : OPENERS) {
            assertThatExceptionOfType(HoneException.class)
                    .isThrownBy(() -> opener.apply(file))
                    .withMessageContaining(message)
                    .matches(error -> error.fault() == HoneException.Fault.ENVIRONMENT);
            assertThat(file).hasBinaryContent(before);
        }
    }
}
