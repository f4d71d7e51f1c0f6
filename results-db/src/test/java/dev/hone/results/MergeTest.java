package dev.hone.results;

import static dev.hone.results.Tunings.DEVICE;
import static dev.hone.results.Tunings.GEMM;
import static dev.hone.results.Tunings.measured;
import static dev.hone.results.Tunings.trial;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MergeTest {
    private static final String PROBLEM = GEMM + DEVICE.description();

    @TempDir
    Path directory;

    private Path edit(String name, Consumer<ResultsDatabase> work) {
        try (ResultsDatabase database = ResultsDatabase.open(directory.resolve(name))) {
            work.accept(database);
            return database.file();
        }
    }

    private Path tuned(String name, Device device, Subject subject, String key, double nanos) {
        return edit(name, database -> Tunings.tune(database, device, subject, key, nanos, "nowhere"));
    }

    private static <T> T read(Path file, Function<ResultsDatabase, T> query) {
        try (ResultsDatabase database = ResultsDatabase.snapshot(file)) {
            return query.apply(database);
        }
    }

    private static List<Winner> winners(Path file, String device) {
        return read(file, database -> database.winners(device));
    }

    private static List<RunResult> latest(Path file) {
        return read(file, database -> new RunResults(database).latest());
    }

    private static List<String> column(Path file, String query) {
        return read(
                file,
                database -> database.use(
                        handle -> handle.createQuery(query).mapTo(String.class).list()));
    }

    /** Every merge here also shows that it leaves its source alone, and that doing it again changes nothing. */
    private static Merge.Gain merge(Path source, Path target) throws IOException {
        byte[] before = Files.readAllBytes(source);
        Merge.Gain gain = mergeOnce(source, target);
        byte[] merged = Files.readAllBytes(target);
        assertThat(mergeOnce(source, target).rows().values()).containsOnly(0);
        assertThat(target).hasBinaryContent(merged);
        assertThat(source).hasBinaryContent(before);
        return gain;
    }

    private static Merge.Gain mergeOnce(Path source, Path target) {
        try (ResultsDatabase from = ResultsDatabase.snapshot(source);
                ResultsDatabase to = ResultsDatabase.open(target)) {
            return Merge.into(to, List.of(from)).getFirst();
        }
    }

    /** With a row in every table. */
    private Path full(String name, Device device, String key) {
        return edit(name, database -> {
            long run = Tunings.tune(database, device, GEMM, key, 100, "nowhere");
            database.saveLoss(run, PROBLEM, key, "worker");
            database.saveLoss(run, PROBLEM, key, "worker");
            String hardware = Rows.json(device.named(""));
            database.use(handle -> handle.execute("INSERT INTO imported VALUES (?, ?, 'cpu-test')", key, run)
                    + handle.execute(
                            "INSERT INTO ceilings (hardware, threads, kind, rate) VALUES (?, 2, 'F32', 1.5)", hardware)
                    + handle.execute(
                            "INSERT INTO size_results VALUES (?, 'gemm', 'cpu-test', 'N=3', 'ALL', '{}', '{}')", run)
                    + handle.execute("INSERT INTO splits VALUES (?, ?, '{}')", key, run)
                    + handle.execute(
                            "INSERT INTO stages VALUES ('gemm', 'N=8', 'cpu-test', ?, 0, 'add', '[1]', '[]', 'f32', 'COPY', 1, 2, 3, 4, 5, 0)",
                            key)
                    + handle.execute("""
                            INSERT INTO problems (kernel, shape, device, key, run, project, hardware, threads, cache,
                                                  operations, bytes, doubles, defaults, consistency_only)
                            VALUES ('gemm', 'N=8', 'cpu-test', ?, ?, 'nowhere', ?, 2, 'WARM', 1, 1, 0, '{}', 0)
                            """, key, run, hardware));
        });
    }

    private static List<String> tables(Path file) {
        return column(file, "SELECT name FROM sqlite_schema WHERE type = 'table'");
    }

    @Test
    void carriesEveryColumnOfEveryTable() throws IOException {
        Path source = full("source", DEVICE, "a");
        Path target = directory.resolve("target");
        merge(source, target);
        for (String table : tables(source)) {
            Function<ResultsDatabase, List<Map<String, Object>>> rows = database -> database.use(handle ->
                    handle.createQuery("SELECT * FROM " + table).mapToMap().list());
            assertThat(read(source, rows)).as("this test's rows of %s", table).isNotEmpty();
            assertThat(read(target, rows)).as(table).usingRecursiveComparison().isEqualTo(read(source, rows));
        }
    }

    @Test
    void translatesEveryReferenceToANumberedRow() {
        assertThat(column(edit("empty", _ -> {}), """
                        SELECT DISTINCT link."from" || ' to ' || link."table"
                        FROM sqlite_schema, pragma_foreign_key_list(sqlite_schema.name) AS link,
                             pragma_table_info(sqlite_schema.name) AS own
                        WHERE sqlite_schema.type = 'table' AND own.name = link."from" AND own.type = 'INTEGER'
                        """)).containsExactlyInAnyOrder("run to runs", "final to finals");
    }

    @Test
    void keepsDifferentDevicesOfOneNameApart() throws IOException {
        Device other = Tunings.device("another maker's");
        Path target = full("target", DEVICE, "a");
        Path source = full("source", other, "b");
        String name = merge(source, target).renamed().get("cpu-test");
        assertThat(name).matches("cpu-test-[0-9a-f]{6}");
        for (String table : tables(target)) {
            List<String> columns = column(target, "SELECT name FROM pragma_table_info('%s')".formatted(table));
            if (columns.contains("device")) {
                assertThat(column(target, "SELECT device FROM " + table))
                        .as(table)
                        .containsExactlyInAnyOrder("cpu-test", name);
            }
            if (columns.contains("run")) {
                assertThat(column(target, "SELECT DISTINCT run FROM " + table))
                        .as(table)
                        .containsExactlyInAnyOrder("1", "2");
            }
        }
        assertThat(winners(target, name)).extracting(Winner::key).containsExactly("b");
        assertThat(read(target, ResultsDatabase::devices)).containsEntry(name, new DeviceKind(other, 2));
        assertThat(read(target, ResultsDatabase::exports))
                .extracting(Export::device)
                .containsExactly(DEVICE, other.named(name));

        // On the way back, each device takes the name that it has there.
        assertThat(merge(target, source).renamed()).containsEntry(name, "cpu-test");
        assertThat(winners(source, "cpu-test")).extracting(Winner::key).containsExactly("b");
    }

    @Test
    void theLaterWinnerStandsWithItsExportWhicheverWayTheyAreMerged() throws IOException {
        Path earlier = tuned("earlier", DEVICE, GEMM, "fast", 50);
        Path later = tuned("later", DEVICE, GEMM, "slow", 100);
        Path copy = Files.copy(later, directory.resolve("copy"));
        merge(earlier, later);
        merge(copy, earlier);
        for (Path file : List.of(earlier, later)) {
            assertThat(winners(file, "cpu-test"))
                    .extracting(Winner::key, Winner::measured)
                    .containsExactly(tuple("slow", measured(100)));
            assertThat(read(file, ResultsDatabase::exports).getFirst().files()).containsOnlyKeys("slow.so");
            assertThat(latest(file))
                    .extracting(result -> result.winner().orElseThrow().key())
                    .containsExactly("slow");
        }
    }

    @ParameterizedTest
    @CsvSource({"WRONG, sound", "CRASH, sound", "TIMEOUT, doubted"})
    void aCandidateThatEitherSideFoundWrongDoesNotWin(Failure.Kind kind, String winner) throws IOException {
        Path critic = tuned("critic", DEVICE, GEMM, "sound", 100);
        edit(
                "critic",
                database -> database.saveTrial(
                        1, GEMM, PROBLEM, trial("doubted", new Outcome.Rejected(new Failure(kind, "why")))));
        Path believer = tuned("believer", DEVICE, GEMM, "doubted", 50);
        Path copy = Files.copy(critic, directory.resolve("copy"));
        merge(believer, critic);
        merge(copy, believer);
        for (Path file : List.of(critic, believer)) {
            assertThat(winners(file, "cpu-test")).extracting(Winner::key).containsExactly(winner);
        }
    }

    @Test
    void putsScoresOnTheTargetsScale() throws IOException {
        Path target = tuned("target", DEVICE, GEMM, "default", 100);
        tuned("source", DEVICE, GEMM, "default", 200);
        merge(tuned("source", DEVICE, GEMM, "better", 150), target);
        assertThat(column(target, "SELECT key || ' ' || score || ' ' || median_ns FROM trials ORDER BY score"))
                .containsExactly("better 75.0 150.0", "default 100.0 100.0");
    }

    @Test
    void aKernelKeepsAProjectThatThisMachineHas() throws IOException {
        Path target = edit("target", database -> Tunings.tune(database, DEVICE, GEMM, "a", 50, directory.toString()));
        merge(tuned("source", DEVICE, new Subject("gemm", "N=16", "cpu-test"), "b", 50), target);
        assertThat(column(target, "SELECT project FROM winners"))
                .containsExactly(directory.toString(), directory.toString());
    }

    @Test
    void takesInTheFirstFormatWithoutMigratingIt() throws IOException {
        Path filled = tuned("filled", DEVICE, GEMM, "old", 50);
        Path first = directory.resolve("first");
        try (Handle handle = Jdbi.open("jdbc:sqlite:" + first.toUri())) {
            Migrations.apply(handle, first, Migrations.SCRIPTS.subList(0, 1));
            handle.execute("ATTACH ? AS filled", filled.toUri().toString());
            for (String table : List.of("runs", "sources", "trials", "finals", "winners")) {
                List<String> columns = handle.select("SELECT name FROM pragma_table_info(?, 'main')", table)
                        .mapTo(String.class)
                        .list();
                handle.execute(
                        "INSERT INTO main.%s SELECT %s FROM filled.%1$s".formatted(table, String.join(",", columns)));
            }
        }
        Path target = tuned("target", DEVICE, new Subject("gemm", "N=16", "cpu-test"), "new", 100);
        merge(first, target);
        assertThat(latest(target))
                .extracting(result -> result.winner().orElseThrow().key())
                .containsExactly("old", "new");
    }

    @Test
    void aSourceThatFailsUndoesThoseBeforeIt() throws IOException {
        Path target = tuned("target", DEVICE, GEMM, "a", 100);
        Path sound = tuned("sound", DEVICE, GEMM, "b", 100);
        Path damaged = tuned("damaged", DEVICE, GEMM, "c", 100);
        try (Handle handle = Jdbi.open("jdbc:sqlite:" + damaged.toUri())) {
            handle.execute("ALTER TABLE standings ADD COLUMN note TEXT");
        }
        byte[] before = Files.readAllBytes(target);
        List<ResultsDatabase> sources =
                Stream.of(sound, damaged).map(ResultsDatabase::snapshot).toList();
        assertThatThrownBy(() -> edit("target", database -> Merge.into(database, sources)))
                .hasMessageContaining("no column named note");
        sources.forEach(ResultsDatabase::close);
        assertThat(target).hasBinaryContent(before);
    }
}
