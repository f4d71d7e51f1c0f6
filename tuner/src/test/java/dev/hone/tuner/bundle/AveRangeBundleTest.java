package dev.hone.tuner.bundle;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.Platform;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.tuning.RangeResult;
import dev.hone.tuner.tuning.Relink;
import dev.hone.tuner.tuning.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An Ave range, from a GPU's bundle to its library, on the double of the driver. */
class AveRangeBundleTest {
    @TempDir
    Path directory;

    /** Padding with 0 is right at the anchor, and on random inputs at any size, of which some are positive. */
    @Test
    void aWrongValuePastTheEndIsFound() throws IOException {
        Files.writeString(directory.resolve("peak.py"), """
                import avelang
                import avelang.language as al

                @avelang.jit
                def peak(x_ptr: al.Pointer(al.f32), out: al.Tensor((1,), al.f32), n: al.i32, PADS: al.constexpr):
                    x = al.make_tensor(x_ptr, al.f32, al.make_layout((n,), (1,)))
                    best = x[0]
                    for i in al.range(0, (n + 3) // 4 * 4):
                        if i < n:
                            best = max(best, x[i])
                        elif PADS == 1:
                            best = max(best, al.convert(0, al.f32))
                    out[0] = best
                """);
        Files.writeString(
                directory.resolve("peak.tensor"),
                "func plain(n: constexpr, x: f32[n]) -> f32[1] { return reshape(max(x, axis=0), [1]) }");
        String entry = """
                function = "peak"
                shapes = [{ n = { min = 39, max = 41, typical = 40 } }]
                grid = [1]
                block = [1]
                """;
        Files.writeString(
                directory.resolve("hone.toml"),
                "[kernels.sound]\nargs.PADS = 0\n" + entry + "[kernels.padded]\nargs.PADS = 1\nreference = 'plain'\n"
                        + entry);
        RoundTrip trip = new RoundTrip(directory);
        try (Workspace workspace = new Workspace();
                ResultsDatabase database = trip.database()) {
            Destination destination =
                    Destination.fresh(Platform.of(Workshop.TOOLCHAIN, "cuda:sm_90"), OptionalInt.empty());
            RecordedResults recorded = trip.measure(
                    trip.pack(destination, 1, 0, workspace).stage(), DriverDouble.environment(), Optional.empty());

            Importer.Result imported = trip.merge(recorded);

            Map<String, RangeResult> ranges = Maps.uniqueIndex(
                    imported.summary().ranges(), range -> range.plan().subject().kernel());
            assertThat(ranges.get("sound").split()).isPresent();
            assertThat(ranges.get("padded").split()).isEmpty();
            assertThat(ranges.get("padded").anchors().getFirst().trials())
                    .isNotEmpty()
                    .allMatch(trial -> trial.failure().orElseThrow().message().startsWith("at n=41: "));
            // A node that is killed between the two records must not be left with a sound trial.
            assertThat(recorded.text().indexOf("\"Rejected\""))
                    .isPositive()
                    .isLessThan(recorded.text().indexOf("\"failures\":{\""));
            Summary linked =
                    Relink.publish(DriverDouble.toolchain(), database, imported.device(), directory.resolve("out"));
            assertThat(linked.errors()).isEmpty();
            assertThat(linked.warnings()).isEmpty();
            assertThat(linked.libraries()).hasSize(1);
        }
    }
}
