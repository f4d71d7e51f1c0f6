package dev.hone.results;

import static dev.hone.results.Tunings.DEVICE;
import static dev.hone.results.Tunings.GEMM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.HoneException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IntegrityTest {
    private Path file;

    @BeforeEach
    void tune(@TempDir Path directory) {
        file = directory.resolve("results.db");
        try (ResultsDatabase database = ResultsDatabase.open(file)) {
            Tunings.tune(database, DEVICE, GEMM, "a", 100, "kernels");
        }
    }

    private void execute(String statement) {
        Jdbi.create("jdbc:sqlite:" + file.toUri()).useHandle(handle -> handle.execute(statement));
    }

    private void assertRefusedUntouched() throws IOException {
        byte[] before = Files.readAllBytes(file);
        assertThatThrownBy(() -> ResultsDatabase.snapshot(file))
                .isInstanceOf(HoneException.class)
                .hasMessageContaining("damaged");
        assertThatThrownBy(() -> ResultsDatabase.open(file))
                .isInstanceOf(HoneException.class)
                .hasMessageContaining("damaged");
        assertThat(file).hasBinaryContent(before);
    }

    @Test
    void aFileThatIsCutShortAnywhereIsRefused() throws IOException {
        byte[] whole = Files.readAllBytes(file);
        for (int page = 0; page < whole.length; page += 4096) {
            for (int length : List.of(page + 2, page + 4095, Math.max(page, 100))) {
                Files.write(file, Arrays.copyOf(whole, length));
                assertRefusedUntouched();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE export_files SET contents = x'0000'",
                "UPDATE export_files SET path = 'b.so'",
                "DELETE FROM export_files",
                "UPDATE exports SET manifest = '[ ]'",
                "UPDATE exports SET key = 'b'",
                "UPDATE exports SET hardware = replace(hardware, 'avx2', 'avx3')",
                "UPDATE winners SET mlir = 'mljr'",
                "UPDATE winners SET final = 9",
                "UPDATE winners SET cache = 'WASM'",
                "UPDATE runs SET started = 'x' || started",
                "UPDATE sources SET text = 'source of b'"
            })
    void storedBytesThatHaveChangedAreRefused(String damage) throws IOException {
        execute(damage);
        assertRefusedUntouched();
    }

    @Test
    void damageAfterOpeningIsFoundOnReading() {
        try (ResultsDatabase database = ResultsDatabase.open(file)) {
            execute("UPDATE export_files SET contents = x'0000'");
            assertThatThrownBy(database::exports).hasMessageContaining("the library for cpu-test does not match");
            execute("UPDATE winners SET mlir = 'mljr'");
            assertThatThrownBy(() -> new Studies(database).matching(_ -> true))
                    .hasMessageContaining("the MLIR of gemm N=8 does not match");
        }
    }

    @Test
    void aLibraryKeepsItsProtectionWhenAMergeRenamesItsDevice() throws IOException {
        Path source = file;
        file = file.resolveSibling("merged.db");
        try (ResultsDatabase target = ResultsDatabase.open(file);
                ResultsDatabase snapshot = ResultsDatabase.snapshot(source)) {
            Tunings.tune(target, Tunings.device("another maker's"), GEMM, "b", 100, "kernels");
            Merge.into(target, List.of(snapshot));
            assertThat(target.exports()).hasSize(2).allMatch(target::hasDigest);
        }
        execute("UPDATE export_files SET contents = x'0000' WHERE device != 'cpu-test'");
        assertRefusedUntouched();
    }
}
