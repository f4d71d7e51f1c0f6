package dev.hone.tuner.tuning;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.hone.model.Cache;
import dev.hone.model.CpuDevice;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.LibraryName;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.results.Ceiling;
import dev.hone.results.Ceilings;
import dev.hone.results.DeviceKind;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Studies;
import dev.hone.results.Workload;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.report.MadeUp;
import dev.hone.tuner.search.Strategy;
import dev.hone.tuner.tuning.DeviceRun.Assignment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How a run measures its roofline, with made-up answers to its jobs. */
class RooflineTaskTest {
    private static final DeviceKind KIND =
            new DeviceKind(new CpuDevice("cpu-one", "One", "native", List.of("sse2"), 256, 16, 1 << 15, 1 << 19), 2);

    @TempDir
    Path directory;

    private ResultsDatabase database;

    @BeforeEach
    void writeProject() throws IOException {
        Files.writeString(directory.resolve("f.tensor"), "func f(x: f32[100]) -> f32[100] { return x * x + x }");
        database = ResultsDatabase.open(directory.resolve("results.db"));
    }

    @AfterEach
    void close() {
        database.close();
    }

    private DeviceRun deviceRun(boolean retries) {
        Project project = Project.load(directory);
        return new DeviceRun(
                new RunConfig(
                        project,
                        target -> Plan.all(project.kernels(), target, _ -> {}),
                        new Settings(Profile.defaults(), Strategy.AUTO, 0, false, Cache.WARM),
                        database,
                        directory,
                        false,
                        retries,
                        LibraryName.DEFAULT,
                        true),
                new Target(KIND.device(), "LLVM", 1L << 34, KIND.threads(), Duration.ofMillis(1)));
    }

    /** Gives each probe an outcome, and returns how many came before the first trial. */
    private static int answerProbes(DeviceRun run, Outcome outcome) {
        for (int probes = 0; ; probes++) {
            Assignment next = run.next(0, 1).orElseThrow();
            if (!(next.task() instanceof RooflineTask)) {
                return probes;
            }
            next.task()
                    .accept(new Report.Trial(
                            ((Job.Measure) next.job()).candidates().getFirst().key(), outcome));
            assertThat(next.task().rest(next.job())).isEmpty();
        }
    }

    private Map<Ceiling, Double> stored() {
        return new Ceilings(database).of(KIND);
    }

    @Test
    void measuresWhatThePlansNeedOnceAndKeepsItFromTheTrials() {
        Outcome slow = MadeUp.measured(1e6 / 0.95, Optional.empty());
        assertThat(answerProbes(deviceRun(false), slow)).isEqualTo(3);
        assertThat(stored()).containsOnlyKeys(Ceiling.F32, Ceiling.LEVEL_2, Ceiling.MEMORY);
        assertThat(stored().get(Ceiling.MEMORY)).isCloseTo((8 << 20) / 1e6, withinPercentage(0.2));
        assertThat(new Studies(database).matching(_ -> true)).singleElement().satisfies(study -> {
            assertThat(study.trials()).isEmpty();
            assertThat(study.facts().workload()).contains(new Workload(200, 800, false));
        });

        assertThat(answerProbes(deviceRun(false), slow)).isZero();
        assertThat(answerProbes(deviceRun(true), MadeUp.measured(1e5 / 0.95, Optional.empty())))
                .isEqualTo(3);
        assertThat(stored().get(Ceiling.MEMORY)).isCloseTo((8 << 20) / 1e5, withinPercentage(0.2));
    }

    @Test
    void aFailedProbeStoresNothingAndLetsTheSearchBegin() {
        assertThat(answerProbes(deviceRun(false), new Outcome.Rejected(new Failure(Failure.Kind.WRONG, "no"))))
                .isEqualTo(1);
        assertThat(stored()).isEmpty();
    }

    @Test
    void aProbeIsOfferedAgainUnlessItsWorkerWasLost() {
        RooflineTask task =
                new RooflineTask(KIND, List.of(Ceiling.LEVEL_2), new Ceilings(database), Duration.ofMinutes(1));
        Job job = task.next(0, 2).orElseThrow();
        assertThat(task.next(0, 2)).isEmpty();
        task.takeBack(job);
        assertThat(task.next(0, 2)).contains(job);
        task.lose(job, List.of("gone"));
        assertThat(task.isDone()).isTrue();
        assertThat(task.warnings()).singleElement().asString().contains("cpu-one", "gone was lost");
    }
}
