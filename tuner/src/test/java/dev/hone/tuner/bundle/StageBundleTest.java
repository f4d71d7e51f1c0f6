package dev.hone.tuner.bundle;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.Platform;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.StagePlan;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SequencedMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StageBundleTest {
    private static final String SOURCE = """
            func f(x: f32[8, 300], up: f32[300, 256], down: f32[256, 300]) -> f32[8, 300] {
                return matmul(relu(matmul(x, up)), down)
            }
            """;

    private static RecordedResults visit(RoundTrip trip, int trials) throws IOException {
        try (Workspace workspace = new Workspace()) {
            Destination destination =
                    Destination.latest(Platform.of(Workshop.TOOLCHAIN, "cpu"), OptionalInt.of(1), trip.database());
            return trip.measure(
                    trip.pack(destination, trials, 0, workspace).stage(), System.getenv(), Optional.empty());
        }
    }

    @Test
    void oneBundleTunesTheStagesAndTheNextAssemblesThem(@TempDir Path directory) throws IOException {
        Files.writeString(directory.resolve("kernels.tensor"), SOURCE);
        RoundTrip trip = new RoundTrip(directory);
        try (var _ = trip.database()) {
            RecordedResults first = visit(trip, 3);
            assertThat(first.heading().tasks()).map(BundleTask::isStage).containsExactly(true, true, false);
            assertThat(first.heading().tasks().subList(0, 2))
                    .allMatch(task -> task.candidates().size() == 3);
            Importer.Result imported = trip.merge(withoutWinningDefaults(first));
            assertThat(imported.summary().errors()).isEmpty();
            assertThat(imported.summary().warnings()).anyMatch(warning -> warning.contains("the next `hone bundle`"));
            TuningResult before = Iterables.getOnlyElement(imported.summary().results());
            assertThat(before.winner()).isPresent();

            RecordedResults second = visit(trip, 1);
            assertThat(second.heading().tasks()).map(BundleTask::isStage).containsExactly(false);
            Importer.Result assembled = trip.merge(second);
            assertThat(assembled.summary().warnings()).noneMatch(warning -> warning.contains("stages"));
            TuningResult after = Iterables.getOnlyElement(assembled.summary().results());
            assertThat(after.trials()).hasSize(before.trials().size() + 1);
            assertThat(after.trials().getLast().configuration().keySet())
                    .anyMatch(name -> name.startsWith("stage1."))
                    .anyMatch(name -> name.startsWith("stage2."));
            assertThat(after.rejected()).isZero();

            // A stage that lacks only its final still needs the function, through which an import finds it.
            Plan stage = StagePlan.of(after.plan()).getFirst().plan();
            trip.database().deleteWinner(stage.subject());
            assertThat(trip.merge(visit(trip, 1)).summary().errors()).isEmpty();
            assertThat(trip.database().winner(stage.subject())).isPresent();
        }
    }

    /** As if each default, which is its task's first candidate, had been far slower in the final. */
    private static RecordedResults withoutWinningDefaults(RecordedResults recorded) {
        SequencedMap<String, ResultRecord.Event> events = new LinkedHashMap<>(recorded.events());
        events.replaceAll((_, event) -> {
            if (!(event instanceof ResultRecord.Final held)) {
                return event;
            }
            String standard = recorded.heading()
                    .tasks()
                    .get(held.task())
                    .candidates()
                    .getFirst()
                    .key();
            List<ResultRecord.Finalist> finalists = held.finalists().stream()
                    .map(each -> new ResultRecord.Finalist(
                            each.key(),
                            each.outcome(),
                            Lists.transform(
                                    each.rounds(), nanos -> each.key().equals(standard) ? 1000 * nanos : nanos)))
                    .toList();
            return new ResultRecord.Final(held.task(), held.took(), finalists, held.warnings());
        });
        return new RecordedResults(
                recorded.heading(),
                events,
                recorded.peaks(),
                recorded.ofRanges(),
                recorded.lastDigest(),
                recorded.text());
    }
}
