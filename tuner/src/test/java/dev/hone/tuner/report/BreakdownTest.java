package dev.hone.tuner.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.hone.model.Cache;
import dev.hone.model.StageLabel;
import dev.hone.model.StageProfile;
import dev.hone.results.Ceiling;
import dev.hone.tuner.roofline.Roofline;
import dev.hone.tuner.roofline.StageBounds;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BreakdownTest {
    private static final Roofline ROOFLINE = new Roofline(
            MadeUp.CPU, Map.of(Ceiling.F32, 100.0, Ceiling.LEVEL_2, 80.0, Ceiling.LEVEL_3, 40.0, Ceiling.MEMORY, 20.0));

    @TempDir
    Path directory;

    private static StageProfile stage(int line, OptionalDouble nanos, double operations, long bytes, long firstBytes) {
        return new StageProfile(
                new StageLabel("stage", List.of(line), List.of()),
                "f32[8]",
                Optional.empty(),
                1,
                nanos,
                Optional.of(new StageProfile.Work(operations, bytes, firstBytes, false)));
    }

    @Test
    void weightsComeFromTheLevelThatHoldsTheWholeFunctionAndTemporariesFromANearerOne() {
        List<StageProfile> stages = List.of(
                stage(1, OptionalDouble.of(4e6), 0, 40_000_000, 40_000_000),
                stage(2, OptionalDouble.of(1e5), 0, 1_000_000, 900_000),
                stage(3, OptionalDouble.of(5e4), 0, 1_000_000, 0),
                stage(4, OptionalDouble.of(4e4), 3_000_000, 1_000_000, 0),
                stage(5, OptionalDouble.of(0), 0, 8, 0));
        assertThat(Breakdown.of(stages, 1, Optional.of(ROOFLINE), Cache.WARM).rows())
                .map(row -> row.roofline().orElse("none"))
                .containsExactly("50% of memory", "45% of memory", "25% of L2 cache", "75% of f32 arithmetic", "none");
    }

    @Test
    void anOnlyStageHasTheFunctionsTimeAndNeedsNoRoofOfItsOwn() {
        List<StageProfile> only = List.of(stage(1, OptionalDouble.empty(), 0, 8000, 8000));
        assertThat(new StageBounds(MadeUp.CPU, Cache.COLD, only).ceilings()).containsExactly(Ceiling.MEMORY);
        Breakdown.Row row = Breakdown.of(only, 800, Optional.of(ROOFLINE), Cache.COLD)
                .rows()
                .getFirst();
        assertThat(List.of(row.nanos(), row.share(), row.rooflineShare().orElseThrow()))
                .containsExactly(800.0, 1.0, 0.5);
    }

    @Test
    void markdownAndJsonJoinEqualLayersAndPutTheSlowestFirst() throws IOException {
        try (MadeUp results = new MadeUp(directory.resolve("results.db")).everything()) {
            assertThat(results.report(Format.MD)).contains("""
                            | matmul 64x64x32 + gelu in layer | f32\\[64, 32\\] | 3-4, 9 | 20-21 | 2 | 7.00 µs | 70.0% | 57% of f32 arithmetic |
                            | copy of cache **(unscheduled: whole copy)** | f32\\[64, 64\\] | 12 |  | 1 | 2.50 µs | 25.0% | 16% of L2 cache |
                            | loop of \\<b\\>add |  | 14 |  | 2.5 | 500 ns | 5.0% | – |
                            """);
            JsonNode stages = results.json().findValue("stages");
            assertThat(stages).hasSize(3);
            assertThat(stages.get(1))
                    .hasToString("{\"description\":\"copy of cache\",\"lines\":[12],\"call_lines\":[],"
                            + "\"type\":\"f32[64, 64]\",\"runs\":1.0,\"time_ns\":2500.0,\"share\":0.25,"
                            + "\"unscheduled\":\"whole copy\",\"operations\":0.0,\"bytes\":32768,"
                            + "\"roofline_share\":0.16384,\"roof\":\"level_2\"}");
        }
    }
}
