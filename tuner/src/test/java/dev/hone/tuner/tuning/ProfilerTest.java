package dev.hone.tuner.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.StageProfile;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StageTable;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.plan.Target;
import java.io.IOException;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

/** The profile that a run stores for each winner. */
class ProfilerTest extends RunFixture {
    private static final String TWO_STAGES = """
            func f(small: f32[256], large: f32[%1$d]) -> (f32[256], f32[%1$d]) {
                var a = small + 1
                return a, sin(large)
            }""";

    private List<StageProfile> stored(Summary summary) {
        try (ResultsDatabase database = ResultsDatabase.snapshot(directory.resolve("results.db"))) {
            return new StageTable(database).of(only(summary).winner().orElseThrow());
        }
    }

    @Test
    void aWinnerIsTimedOnceAndItsLinesFollowTheSource() throws IOException {
        String source = """
                func f(small: f32[256], large: f32[20000], n: i64) -> (f32[256], f32[20000]) {
                    var a = small
                    for i in 0..n { a = a + 1 }
                    return a, sin(large)
                }""";
        write(source, "[kernels.f]\nbuffers.n.range = [3, 4]");
        List<StageProfile> first = stored(tune(1));
        assertThat(jobs).filteredOn(Job.TimeStages.class::isInstance).hasSize(1);
        StageProfile add = described(first, "add");
        StageProfile sine = described(first, "sin");
        assertThat(add.runs()).isEqualTo(3);
        assertThat(sine.label().lines()).containsExactly(4);
        assertThat(sine.nanos().orElseThrow()).isGreaterThan(5 * add.nanos().orElseThrow());
        assertThat(described(first, "copy of small").unscheduled()).contains(StageProfile.Unscheduled.COPY);

        write("// Moves the lines.\n" + source, "[kernels.f]\nbuffers.n.range = [3, 4]");
        StageProfile moved = described(stored(tune(1)), "sin");
        assertThat(jobs).noneMatch(Job.TimeStages.class::isInstance);
        assertThat(moved.label().lines()).containsExactly(5);
        assertThat(moved.nanos()).isEqualTo(sine.nanos());
    }

    private static StageProfile described(List<StageProfile> stages, String description) {
        return stages.stream()
                .filter(stage -> stage.label().description().equals(description))
                .findAny()
                .orElseThrow();
    }

    @Test
    void oneStageTakesNoJob() {
        assertThat(stored(tune(1))).singleElement().satisfies(stage -> {
            assertThat(stage.label()).hasToString("multiply (line 1)");
            assertThat(stage.nanos()).isEmpty();
        });
        assertThat(jobs).noneMatch(Job.TimeStages.class::isInstance);
    }

    @Test
    void aFailureCostsAWarningAndTheNextRunTriesAgain() throws IOException {
        write(TWO_STAGES.formatted(300), "[kernels.f]");
        // It lacks the timers, so the runner itself fails.
        Candidate untimed = new Candidate("untimed", Workshop.scheduled(Workshop.graph(TWO_STAGES.formatted(300))));
        sabotage = job -> job instanceof Job.TimeStages own
                ? new Job.TimeStages(own.problem(), untimed, own.timers(), own.time(), own.timeout())
                : job;
        Summary failed = tune(1);
        assertThat(failed.errors()).isEmpty();
        assertThat(failed.libraries()).containsExactly(library());
        assertThat(failed.warnings()).singleElement().asString().startsWith("the report lacks the profile of f on");
        assertThat(stored(failed)).isEmpty();

        sabotage = job -> job;
        assertThat(stored(tune(1))).hasSize(2);
    }

    /** The double's clock counts 5 µs for a launch, and 100 ns for each instruction of a warp. */
    @Test
    void aGpusLaunchesAreTimedOneByOne() throws IOException {
        write(TWO_STAGES.formatted(2048), "[kernels.f]");
        Toolchain toolchain = DriverDouble.toolchain();
        target = Target.local(toolchain, "cuda", OptionalInt.empty(), Workshop.TIME);
        try (Machine gpu = new Machine(toolchain, target.device())) {
            machine = gpu;
            Summary summary = tune(1);
            List<StageProfile> stages = stored(summary);
            double add = described(stages, "add").nanos().orElseThrow();
            double sine = described(stages, "sin").nanos().orElseThrow();
            assertThat(add).isGreaterThan(5000).isLessThan(sine / 5);
            assertThat((add + sine)
                            / only(summary).winner().orElseThrow().measured().medianNanos())
                    .isBetween(0.99, 1.01);
        }
    }
}
