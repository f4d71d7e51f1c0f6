package dev.hone.tuner.coordinator;

import static dev.hone.tuner.coordinator.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.KnobNames;
import dev.hone.model.Cache;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.results.RunResults;
import dev.hone.results.StoredTrial;
import dev.hone.results.Studies;
import dev.hone.tuner.coordinator.Simulation.Agent;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.tuning.StageResult;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A function of several stages, on simulated workers for which a stage takes as long as its tensors are large. */
class StageTuningTest extends SimulationFixture {
    private static final String MODEL = """
            func model(L: constexpr, x: f32[32, 300], up: f32[L, 300, 2000], down: f32[L, 2000, 300],
                       head: f32[300, 250], extra: f32[32, 8], last: f32[8, 200]) -> (f32[32, 250], f32[32, 200]) {
                var y = x
                for i in 0..L { y = matmul(relu(matmul(y, up[i])), down[i]) }
                return tanh(matmul(y, head)), matmul(extra, last)
            }
            """;
    private static final int TRIALS = 16;

    private Agent agent;

    @BeforeEach
    void writeModel() throws IOException {
        write(MODEL, "[kernels.model]\nshapes = [{ L = 1 }]");
    }

    private void write(String source, String configuration) throws IOException {
        Files.writeString(directory.resolve("k.tensor"), source);
        Files.writeString(directory.resolve("hone.toml"), configuration);
    }

    private static Problem problem(Job job) {
        return job instanceof Job.Measure measure ? measure.problem() : ((Job.Compare) job).problem();
    }

    private void join() {
        agent = run.join("w");
        Map<String, String> firsts = new HashMap<>();
        // The whole function's later candidates are its faster ones, as assembled winners are. A stage's first is its
        // slowest, by a fixed factor, so that the shares do not depend on the keys.
        run.nanos = candidate -> {
            Problem problem = problem(agent.jobs.getLast());
            boolean first =
                    firsts.computeIfAbsent(problem.key(), _ -> candidate.key()).equals(candidate.key());
            double luck = problem.signature().outputs().size() == 2
                    ? 1.0 / (2 + agent.measured.indexOf(candidate.key()))
                    : first ? 1.5 : 1 + Math.floorMod(candidate.key().hashCode(), 1000) / 4000.0;
            return luck * (double) problem.signature().bytes();
        };
    }

    private Summary tune() {
        begin(TRIALS);
        join();
        return run.finish();
    }

    private static List<Integer> measured(TuningResult result) {
        return result.stages().stream()
                .map(stage -> stage.result().measuredNow())
                .toList();
    }

    @Test
    void effortFollowsEachStagesShareAndTheWinnerIsAssembledFromTheirWinners() {
        TuningResult result = only(tune());
        assertThat(measured(result)).containsExactly(TRIALS, TRIALS, 4, 1);
        assertThat(result.trials()).hasSize(2);
        Configuration winner = new Configuration(result.winner().orElseThrow().configuration());
        for (StageResult stage : result.stages().subList(0, 3)) {
            Configuration own =
                    new Configuration(stage.result().winner().orElseThrow().configuration());
            assertThat(winner.values()).containsAllEntriesOf(stage.stage().inFunction(own));
        }
        assertThat(winner.values().keySet()).anyMatch(name -> name.startsWith("stage"));
    }

    @Test
    void stagesAreNeitherExportedNorReported() {
        tune();
        assertThat(run.database.winners(Simulation.DEVICE.name())).hasSize(1);
        assertThat(new Studies(run.database).matching(_ -> true)).hasSize(1);
        assertThat(new RunResults(run.database).latest()).hasSize(1);
    }

    @Test
    void aRerunMeasuresNothingAndAnEditOnlyItsOwnStage() throws IOException {
        tune();
        assertThat(only(tune()).allMeasuredNow()).isZero();
        assertThat(agent.jobs).noneMatch(job -> job instanceof Job.Measure || job instanceof Job.Compare);
        write(MODEL.replace("tanh", "sigmoid"), "[kernels.model]\nshapes = [{ L = 1 }]");
        assertThat(measured(only(tune()))).containsExactly(0, 0, 4, 0);
    }

    @Test
    void equalStagesAreTunedOnceAcrossLayersAndKernels() throws IOException {
        write(
                MODEL + MODEL.replace("model", "other"),
                "[kernels.model]\nshapes = [{ L = [1, 5] }]\n[kernels.other]\nshapes = [{ L = 3 }]");
        List<TuningResult> results = tune().results();
        assertThat(results).hasSize(3).allMatch(result -> result.winner().isPresent());
        assertThat(measured(results.getFirst())).containsExactly(TRIALS, TRIALS, 4, 1);
        assertThat(results.subList(1, 3)).flatMap(StageTuningTest::measured).containsOnly(0);
    }

    @Test
    void weightsThatOutgrowTheCachesAreTimedCold() throws IOException {
        write(MODEL, "[kernels.model]\nshapes = [{ L = [1, 12] }]");
        List<TuningResult> results = tune().results();
        assertThat(results.getFirst().stages())
                .allMatch(stage -> stage.stage().plan().problem().cache() == Cache.WARM);
        assertThat(results.getLast().stages())
                .allMatch(stage -> stage.stage().plan().problem().cache() == Cache.COLD);
        assertThat(results.getLast().plan().problem().cache()).isEqualTo(Cache.WARM);
    }

    @Test
    void workersTakeStagesSideBySide() {
        begin(Simulation.trials(TRIALS), Simulation.policy(4), false);
        List<Agent> agents =
                IntStream.range(0, 4).mapToObj(index -> run.join("w" + index)).toList();
        assertThat(only(run.finish()).winner()).isPresent();
        assertThat(agents).map(each -> problem(each.jobs.getFirst()).key()).doesNotHaveDuplicates();
    }

    @Test
    void aBudgetGoesToTheLargeStagesAndLeavesTimeForTheWhole() {
        begin(
                Simulation.profile(OptionalInt.empty(), Optional.of(Duration.ofSeconds(200))),
                Simulation.policy(1),
                false);
        join();
        TuningResult result = only(run.finish());
        List<Integer> trials = measured(result);
        assertThat(trials.subList(0, 2)).allMatch(count -> count > 2 * trials.get(2));
        assertThat(trials.get(2)).isGreaterThan(1);
        assertThat(trials.getLast()).isEqualTo(1);
        assertThat(result.trials()).hasSize(2);
        assertThat(run.now).isBetween(170 * SECOND, 210 * SECOND);
    }

    @Test
    void anAssemblyThatFailsItsCheckDoesNotWin() {
        begin(TRIALS);
        join();
        agent.distortion = report -> agent.jobs.getLast() instanceof Job.Measure job
                        && job.problem().signature().outputs().size() == 2
                        && job.baseline().isPresent()
                ? new Report.Trial(
                        ((Report.Trial) report).candidate(),
                        new Outcome.Rejected(new Failure(Failure.Kind.WRONG, "no")))
                : report;
        TuningResult result = only(run.finish());
        assertThat(result.rejected()).isEqualTo(1);
        assertThat(result.winner().orElseThrow().configuration())
                .isEqualTo(result.plan().space().defaults().values());
    }

    @ParameterizedTest
    @CsvSource({"1, matmul.tile, 0", "2, stage4., 1", "99, cpu.schedule, 2"})
    void aScheduleThatWasWrongAloneCannotWinInItsFunction(int wrong, String winnersKnob, int rejected) {
        begin(TRIALS);
        join();
        // The function's default is its fastest, and passes the function's own check. Its stage 4 has the
        // knobs that it shares with the others, which make that stage's second schedule.
        run.nanos = candidate -> 1000 + 100 * agent.measured.indexOf(candidate.key());
        AtomicInteger trials = new AtomicInteger();
        agent.distortion = report -> agent.jobs.getLast() instanceof Job.Measure job
                        && job.problem().signature().outputs().getFirst().count() == 32 * 200
                        && trials.getAndIncrement() < wrong
                ? new Report.Trial(
                        ((Report.Trial) report).candidate(),
                        new Outcome.Rejected(new Failure(Failure.Kind.WRONG, "no")))
                : report;
        TuningResult result = only(run.finish());
        assertThat(result.trials().stream().flatMap(trial -> trial.failure().stream()))
                .hasSize(rejected)
                .allMatch(failure -> failure.message().startsWith("its stage 4 failed"));
        assertThat(result.winner().orElseThrow().configuration().keySet())
                .anyMatch(name -> name.startsWith(winnersKnob));
    }

    @Test
    void aStageThatCannotBeJudgedAloneKeepsItsDefault() {
        begin(TRIALS);
        join();
        agent.distortion = report -> agent.jobs.getLast() instanceof Job.Measure job
                        && job.problem().signature().outputs().getFirst().count() == 32 * 2000
                ? new Report.Unjudgeable("no finite result")
                : report;
        Summary summary = run.finish();
        assertThat(summary.isSuccess()).isTrue();
        assertThat(only(summary).winner().orElseThrow().configuration().keySet())
                .noneMatch(name -> name.startsWith("stage1."));
    }

    @Test
    void aFunctionWhoseDefaultNeedsNoWorkerStillWaitsForItsStages() throws IOException {
        String source = MODEL.replace("L: constexpr,", "L: constexpr, S: constexpr,");
        write(source, "[kernels.model]\nshapes = [{ L = 1 }]\ntune = { S = [2] }");
        begin(1);
        join();
        run.finish();
        // The default's code is stored, under values that are no longer on offer.
        write(source, "[kernels.model]\nshapes = [{ L = 1 }]\ntune = { S = [4] }");
        begin(Simulation.trials(TRIALS), Simulation.policy(4), false);
        IntStream.range(0, 4).forEach(index -> run.join("w" + index));
        assertThat(only(run.finish()).trials())
                .anyMatch(trial -> !stageKnobs(trial).isEmpty());
    }

    private static List<String> stageKnobs(StoredTrial trial) {
        return trial.configuration().keySet().stream()
                .filter(KnobNames::isOfStage)
                .toList();
    }

    @Test
    void anEditLeavesNoKnobsOfAStageThatIsGone() throws IOException {
        assertThat(only(tune()).winner().orElseThrow().configuration().keySet())
                .anyMatch(name -> name.startsWith("stage3."));
        write(
                MODEL.replace("tanh(matmul(y, head)), matmul(extra, last)", "slice(y, 1, 0, 250), slice(y, 1, 0, 200)"),
                "[kernels.model]\nshapes = [{ L = 1 }]");
        TuningResult result = only(tune());
        assertThat(result.stages()).hasSize(2);
        assertThat(result.trials())
                .flatMap(StageTuningTest::stageKnobs)
                .isNotEmpty()
                .noneMatch(name -> name.startsWith("stage3."));
    }

    @Test
    void aProfileWhoseReferenceFailsCostsOnlyAWarning() {
        begin(1);
        join();
        agent.distortion =
                report -> report instanceof Report.StagesTimed ? new Report.Unjudgeable("it took too long") : report;
        Summary summary = run.finish();
        assertThat(summary.isSuccess()).isTrue();
        assertThat(summary.warnings()).singleElement().asString().contains("lacks the profile", "it took too long");
    }

    @Test
    void eachTunedValueIsAssembledFromItsOwnStages() throws IOException {
        write(
                MODEL.replace("L: constexpr,", "L: constexpr, S: constexpr,")
                        .replace("matmul(y, head)", "matmul(y, head) * S / S"),
                "[kernels.model]\nshapes = [{ L = 1 }]\ntune = { S = [2, 4] }");
        TuningResult result = only(tune());
        assertThat(measured(result)).containsExactly(TRIALS, TRIALS, 4, 1, 0, 0, 4, 0);
        assertThat(result.trials()).map(trial -> trial.configuration().get("S")).containsExactly("2", "2", "4");
    }
}
