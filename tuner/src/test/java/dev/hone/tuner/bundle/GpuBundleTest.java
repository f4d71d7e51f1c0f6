package dev.hone.tuner.bundle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.Failure;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.Platform;
import dev.hone.results.Winner;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.tuning.Relink;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A bundle for {@code cuda:sm_90}, made and imported with no GPU, and measured on the driver's test double. */
class GpuBundleTest {
    private static final Platform PLATFORM = Platform.of(Workshop.TOOLCHAIN, "cuda:sm_90");

    @TempDir
    Path directory;

    @Test
    void aScheduleThatDidNotFitTheCardIsNotCalledStale() throws IOException {
        Files.writeString(
                directory.resolve("k.tensor"),
                "func k(a: bf16[128, 128], b: bf16[128, 128]) -> bf16[128, 128] { return matmul(a, b) }");
        Files.writeString(directory.resolve("hone.toml"), "[kernels.k]");
        RoundTrip roundTrip = new RoundTrip(directory);
        try (Workspace workspace = new Workspace()) {
            Path bundle = roundTrip
                    .pack(Destination.fresh(PLATFORM, OptionalInt.empty()), 2, 0, workspace)
                    .stage();
            RecordedResults results =
                    roundTrip.measure(bundle, DriverDouble.environment("SHARED=8192"), Optional.empty());
            assertThat(results.text()).contains("UNFIT");
            assertThat(roundTrip.merge(results).summary().errors()).isEmpty();
        }
    }

    @Test
    void itsResultsBelongToTheCardThatMeasuredThem() throws IOException {
        // Without its barrier this is right on the double, whose warps run in step, so only checked mode can object.
        Files.writeString(directory.resolve("relay.py"), """
                import avelang
                import avelang.language as al

                WAITS = 1


                @avelang.jit
                def relay(x: al.Tensor((32,), al.f32), y: al.Tensor((32,), al.f32), by: al.f32):
                    shared = al.make_shared((32,), al.f32)
                    other = 31 - al.thread_id(0)
                    shared[other] = x[other] * by
                    if WAITS == 1:
                        al.syncthreads()
                    y[al.thread_id(0)] = shared[al.thread_id(0)]
                """);
        Files.writeString(directory.resolve("hone.toml"), """
                [kernels.relay]
                tune = { WAITS = [1, 0] }
                args = { by = 1.5 }
                grid = [1]
                block = [32]
                """);
        RoundTrip roundTrip = new RoundTrip(directory);
        try (Workspace workspace = new Workspace();
                Workspace again = new Workspace();
                var database = roundTrip.database()) {
            Path bundle = roundTrip
                    .pack(Destination.fresh(PLATFORM, OptionalInt.empty()), 8, 0, workspace)
                    .stage();
            assertThatThrownBy(
                            () -> roundTrip.measure(bundle, DriverDouble.environment("CUDA=sm_80"), Optional.empty()))
                    .hasMessageContaining("no GPU for --target cuda:sm_90");

            Importer.Result result = roundTrip.merge(
                    roundTrip.measure(bundle, DriverDouble.environment("MULTIPROCESSORS=7"), Optional.empty()));
            Summary export = Relink.publish(Workshop.TOOLCHAIN, database, result.device(), directory.resolve("out"));

            TuningResult tuned = result.summary().results().getFirst();
            Winner winner = tuned.winner().orElseThrow();
            assertThat(result.device().details()).contains("7 multiprocessors");
            assertThat(winner.configuration()).containsEntry("WAITS", "1");
            assertThat(winner.measured().usage()).isPresent();
            assertThat(tuned.rejections()).containsOnlyKeys(Failure.Kind.UNSAFE);
            assertThat(export.errors()).isEmpty();
            assertThat(export.libraries().getFirst())
                    .startsWith(directory.resolve("out").resolve(result.device().name()));

            Destination known = Destination.latest(PLATFORM, OptionalInt.empty(), database);
            assertThat(roundTrip.pack(known, 8, 0, again).isEmpty()).isTrue();
        }
    }

    @Test
    void oneVisitChecksARangeOnTheCard() throws IOException {
        Files.writeString(
                directory.resolve("k.tensor"), "func k(N: constexpr, x: f32[N, 40]) -> f32[N, 40] { return x + x }");
        Files.writeString(directory.resolve("hone.toml"), "[kernels.k]\nshapes = [{ N = { min = 6, max = 9 } }]");
        RoundTrip roundTrip = new RoundTrip(directory);
        try (Workspace workspace = new Workspace();
                Workspace again = new Workspace();
                var database = roundTrip.database()) {
            Path bundle = roundTrip
                    .pack(Destination.fresh(PLATFORM, OptionalInt.empty()), 1, 0, workspace)
                    .stage();

            Summary summary = roundTrip
                    .merge(roundTrip.measure(bundle, DriverDouble.environment(), Optional.empty()))
                    .summary();

            assertThat(summary.errors()).isEmpty();
            assertThat(summary.ranges().getFirst().split().orElseThrow().parts())
                    .flatMap(part -> part.times().keySet())
                    .containsExactly("N=6", "N=7", "N=8", "N=9");

            Path next = roundTrip
                    .pack(Destination.latest(PLATFORM, OptionalInt.empty(), database), 1, 0, again)
                    .stage();
            Summary continued = roundTrip
                    .merge(roundTrip.measure(next, DriverDouble.environment(), Optional.empty()))
                    .summary();
            assertThat(continued.isSuccess()).isTrue();
            assertThat(continued.ranges())
                    .singleElement()
                    .matches(
                            range -> range.tried() > summary.ranges().getFirst().tried());
        }
    }
}
