package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProfileStagesTest {
    private static final String SOURCE = """
            func f(cache: f32[64, 512], row: f32[512], at: i64) -> f32[64, 512] {
                var updated = cache
                updated[at] = row
                return updated
            }""";

    @TempDir
    Path directory;

    private Invocation profile(String name, String source, String... options) throws IOException {
        Path file = Files.writeString(directory.resolve(name), source);
        return Invocation.hone(ObjectArrays.concat(
                new Object[] {"run", file, "--profile-stages", "--threads", "1"}, options, Object.class));
    }

    @Test
    void listsEachStageWithItsLinesAndItsRoof() throws IOException {
        assertThat(profile("f.tensor", SOURCE, "--set", "at=3").exits(0).out())
                .containsPattern("Time +Share +Runs +Roofline +Lines +Stage\n")
                .containsPattern(
                        "\\d% +1 +[\\d,]+% of L2 cache +3 +copy of cache -> f32\\[64, 512] +\\[unscheduled: whole copy]\n")
                .containsPattern(" 3 +assignment -> ")
                .containsPattern("The stages add up to .* a call, of which .*% is unscheduled");
    }

    @Test
    void aResultInPlaceNeedsNoCopy() throws IOException {
        Files.writeString(directory.resolve("hone.toml"), "[kernels.f]\nin_place = { cache = 0 }");
        assertThat(profile("f.tensor", SOURCE, "--set", "at=3").exits(0).out())
                .contains("assignment -> ")
                .doesNotContain("copy of cache");
    }

    @Test
    void aDeepModelGetsWeightsThatKeepItsValuesSmall() throws IOException {
        // With weights from -1 to 1, the index would be in the thousands.
        String source = """
                func f(x: f32[4, 64], w: f32[64, 64], table: f32[64]) -> f32 {
                    var y = matmul(matmul(matmul(matmul(matmul(x, w), w), w), w), w)
                    return table[cast(max(max(abs(y), axis=1), axis=0), dtype=i64)]
                }""";
        assertThat(profile("f.tensor", source).exits(0).out()).contains("matmul");
        assertThat(Invocation.hone("run", directory.resolve("f.tensor"))
                        .exits(1)
                        .err())
                .contains("index out of range");
    }

    @Test
    void anOnlyStageHasTheCallsTime() throws IOException {
        JsonNode profile = profile(
                        "f.tensor", "func f(x: f32[64, 512]) -> f32[512, 64] { return transpose(x) }", "--json")
                .exits(0)
                .json();
        assertThat(profile.get("stages")).singleElement().satisfies(stage -> {
            assertThat(stage.get("time_ns").asDouble())
                    .isPositive()
                    .isEqualTo(profile.get("time_ns").asDouble());
            assertThat(stage.get("description").asText()).isEqualTo("transpose");
        });
    }

    @Test
    void saysWhatCannotBeProfiled() throws IOException {
        assertThat(profile("f.tensor", SOURCE, "--set", "at=64").exits(1).err())
                .contains("f.tensor:3:5: error: index out of range");
        assertThat(profile("p.tensor", "func main() { print(1) }").exits(1).err())
                .contains("p.tensor:1:15: error: a function that prints cannot be profiled");
        assertThat(profile("f.tensor", SOURCE, "--verify").exits(2).err()).contains("leave out --verify");
        Files.writeString(directory.resolve("hone.toml"), "[kernels.k]\ngrid = 1\nblock = 8");
        assertThat(profile("k.py", """
                        import avelang
                        import avelang.language as al

                        @avelang.jit
                        def k(out: al.Tensor((8,), al.f32)):
                            out[al.thread_id(0)] = 1.0
                        """).exits(2).err())
                .contains("`k` is an Ave kernel, and only a tensor function has stages");
    }
}
