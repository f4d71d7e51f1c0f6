package dev.hone.tuner.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.Failure;
import dev.hone.tuner.replay.Recording;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class T4ReplayTest {
    @TempDir
    Path directory;

    private Recording replayed(MadeUp results) throws IOException {
        Path report = Files.writeString(directory.resolve("t4.json"), results.report(Format.T4));
        return Recording.read(report, List.of(), Assertions::fail);
    }

    @Test
    void aReportOfOneSpaceCanBeReplayed() throws IOException {
        try (MadeUp results = new MadeUp(directory.resolve("results.db"))) {
            results.search("gemm", "M=1")
                    .passed("map.unroll=4", 3000)
                    .passed("cpu.schedule=none", 9000)
                    .failed("map.unroll=2", Failure.Kind.WRONG, "differs")
                    .passed("map.unroll=8", 2000);
            Recording recording = replayed(results);
            assertThat(recording.space().defaults().values()).containsOnlyKeys("map.unroll", "cpu.schedule");
            assertThat(recording.space().size()).isEqualTo(4);
            assertThat(recording.failures()).isEqualTo(1);
            assertThat(recording.best()).isEqualTo(0.002);

            results.search("gemm", "M=2").passed("map.unroll=4", 100);
            assertThatThrownBy(() -> replayed(results)).hasMessageContainingAll("holds 2 search spaces", "--shape");
        }
    }
}
