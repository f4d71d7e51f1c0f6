package dev.hone.tuner.bundle;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.hone.model.Contents;
import dev.hone.model.Problem;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.Platform;
import dev.hone.results.RangeSplit;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Winner;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.tuning.Relink;
import dev.hone.tuner.tuning.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RangeBundleTest {
    @TempDir
    Path directory;

    private static RecordedResults visit(RoundTrip trip, Optional<Duration> budget) throws IOException {
        try (Workspace workspace = new Workspace()) {
            Destination destination =
                    Destination.latest(Platform.of(Workshop.TOOLCHAIN, "cpu"), OptionalInt.of(1), trip.database());
            return trip.measure(trip.pack(destination, 2, 0, workspace).stage(), System.getenv(), budget);
        }
    }

    private static RecordedResults with(RecordedResults recorded, Predicate<ResultRecord.OfRange> kept) {
        return new RecordedResults(
                recorded.heading(),
                recorded.events(),
                recorded.peaks(),
                new LinkedHashMap<>(Maps.filterValues(recorded.ofRanges(), kept::test)),
                recorded.lastDigest(),
                recorded.text());
    }

    @Test
    void sharedInputsAreFoundByNameWhereAnchorsDifferInTheirInputs() throws IOException {
        Files.writeString(directory.resolve("kernels.tensor"), """
                func first(unused: f32[2], w: f32[2], x: f32[2]) -> f32[2] { return w * x }
                func other(w: f32[2], x: f32[2]) -> f32[2] { return w * x }
                """);
        Files.writeString(
                directory.resolve("hone.toml"),
                "[kernels.first]\nbuffers.w.fill = 2\n[kernels.other]\nbuffers.w.fill = 2");
        List<Plan> plans = Plan.all(Project.load(directory).kernels(), Workshop.TARGET, error -> {
            throw error;
        });
        Problem anchor = plans.getFirst().problem();

        Problem packed =
                BundleManifest.RangePayload.without(anchor, plans.getLast().problem());

        assertThat(packed.contents()).containsOnly(new Contents.Seeded());
        assertThat(new BundleManifest.RangePayload("f", "T=1-9", List.of(), Map.of("T=3", packed), Map.of())
                        .problemAt(Shape.parse("T=3"), anchor)
                        .contents())
                .containsExactly(anchor.contents().get(1), new Contents.Seeded());
    }

    @Test
    void oneVisitGivesACheckedRangeThatIsExported() throws IOException {
        Files.writeString(
                directory.resolve("kernels.tensor"),
                "func f(T: constexpr, x: f32[T, 5], w: f32[5]) -> f32[T] { return sum(x * broadcast(w, 0, T), axis=1) }");
        Files.writeString(
                directory.resolve("hone.toml"),
                "[kernels.f]\nshapes = [{ T = { min = 1, max = 9 } }]\nbuffers.w.fill = 2");
        RoundTrip trip = new RoundTrip(directory);
        try (ResultsDatabase database = trip.database()) {
            RecordedResults recorded = visit(trip, Optional.of(Duration.ofHours(1)));

            Importer.Result cutShort = trip.merge(with(recorded, ResultRecord.AtSize.class::isInstance));
            assertThat(cutShort.summary().warnings())
                    .anyMatch(warning -> warning.contains("is not checked throughout"));
            assertThat(database.winners(cutShort.device().name())).isEmpty();

            Importer.Result whole = trip.merge(recorded);
            assertThat(whole.summary().errors()).isEmpty();
            RangeSplit split =
                    Iterables.getOnlyElement(whole.summary().ranges()).split().orElseThrow();
            assertThat(split.parts()).flatMap(part -> part.times().keySet()).contains("T=1", "T=7", "T=8", "T=9");
            assertThat(trip.merge(recorded).records()).isZero();
            assertThat(database.winners(whole.device().name())).map(Winner::key).containsExactly(split.key());

            Summary linked = Relink.publish(Workshop.TOOLCHAIN, database, whole.device(), directory.resolve("out"));
            assertThat(linked.errors()).isEmpty();
            assertThat(linked.libraries()).hasSize(1);

            assertThat(RangeRecords.isSound(new ResultRecord.Divided("f", "T=1-9", split)))
                    .isTrue();
            assertThat(RangeRecords.isSound(new ResultRecord.Divided("f", "T=1-12", split)))
                    .isFalse();
        }
    }
}
