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
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.plan.Target;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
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

    @Test
    void aLoneWorkerCompilesOnceForManyWinnersAndABudgetCutsThemShort() throws IOException {
        write(TWO_STAGES.formatted(300), "[kernels.f]");
        List<TuningResult> results = Collections.nCopies(5, only(tune(1)));
        assertThat(jobsOf(results, Optional.empty(), "unlimited.db"))
                .containsExactly("Compile", "TimeStages", "TimeStages", "TimeStages", "TimeStages", "TimeStages");
        assertThat(jobsOf(results, Optional.of(Duration.ofSeconds(40)), "limited.db"))
                .containsExactly("TimeStages", "TimeStages", "the budget left no time to profile 3");
    }

    /** The kinds of job, and then any warning of the budget, where each job takes a second and loses its worker. */
    private List<String> jobsOf(List<TuningResult> results, Optional<Duration> budget, String file) {
        Profile settings = new Profile(OptionalInt.of(1), budget, 2, Workshop.TIME, Workshop.TIME, Workshop.TIMEOUT);
        List<String> events = new ArrayList<>();
        try (ResultsDatabase database = ResultsDatabase.open(directory.resolve(file))) {
            Profiler profiler = new Profiler(results, database, ReportMetadata.kind(target), settings, false);
            for (int second = 0; !profiler.isDone(); second++) {
                profiler.next(TimeUnit.SECONDS.toNanos(second), 1).ifPresent(given -> {
                    events.add(given.job().getClass().getSimpleName());
                    given.task().lose(given.job(), List.of("w"));
                });
            }
            profiler.summary().warnings().stream()
                    .filter(warning -> !warning.endsWith("the worker w was lost"))
                    .forEach(warning -> events.add(warning.replaceFirst(" of the winners.*", "")));
        }
        return events;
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
