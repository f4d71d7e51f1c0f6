package dev.hone.tuner.coordinator;

import static dev.hone.tuner.coordinator.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Maps;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.tuner.coordinator.Simulation.Agent;
import dev.hone.tuner.report.Format;
import dev.hone.tuner.report.Reporter;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who meets in the final, and what becomes of scores that prove wrong. */
class HonestRankingTest extends SimulationFixture {
    /** The first value is the default. A kernel takes 100 ns times its value's last two digits. */
    private Agent divide(int trials, int... values) throws IOException {
        Files.writeString(
                directory.resolve("k.tensor"), "func f(B: constexpr, x: i32[4]) -> i32[4] { return x + x / B }");
        Files.writeString(
                directory.resolve("hone.toml"),
                "[kernels.f]\ntune.B = " + IntStream.of(values).boxed().toList());
        begin(trials);
        run.nanos = candidate -> IntStream.range(7001, 7100)
                        .filter(value -> candidate.code().mlir().contains("" + value))
                        .findFirst()
                        .orElseThrow()
                % 100
                * 100;
        return run.join("w");
    }

    private JsonNode reportedWinner() throws IOException {
        StringWriter text = new StringWriter();
        new Reporter(run.database, _ -> true).write(Format.JSON, text);
        return new ObjectMapper().readTree(text.toString()).at("/winners/0");
    }

    private static List<Job> finals(Agent agent) {
        return agent.jobs.stream().filter(Job.Compare.class::isInstance).toList();
    }

    @Test
    void theGainIsFromTheFinalAndNotFromTheDefaultsLuckInTheSearch() throws IOException {
        Agent agent = divide(20, 7050, 7010, 7020, 7030, 7040);
        agent.distortion = report -> report instanceof Report.Trial trial && agent.measured.size() == 1
                ? new Report.Trial(
                        trial.candidate(), new Outcome.Measured(9000, 9000, 9000, "", trial.candidate(), "w"))
                : report;
        run.finish();
        assertThat(reportedWinner().get("gain_over_default").asDouble()).isEqualTo(5);
        assertThat(reportedWinner().get("finalists")).hasSize(4);
    }

    @Test
    void aNewDefaultIsTriedPastTheLimitAndMeetsTheWinner() throws IOException {
        divide(5, 7050, 7010, 7020, 7030);
        run.finish();
        divide(2, 7080, 7050, 7010, 7020, 7030);
        run.finish();
        assertThat(reportedWinner().get("gain_over_default").asDouble()).isEqualTo(8);
    }

    @Test
    void aStoredFinalThatLacksTheDefaultIsHeldAgainOnce() throws IOException {
        Agent first = divide(8, 7090, 7010, 7020, 7030);
        run.finish();
        Jdbi.create("jdbc:sqlite:" + directory.resolve("results.db"))
                .useHandle(handle -> handle.execute("DELETE FROM finals WHERE trial = ?", first.measured.getFirst()));
        assertThat(reportedWinner().has("gain_over_default")).isFalse();
        for (int expected : List.of(1, 0)) {
            Agent agent = divide(8, 7090, 7010, 7020, 7030);
            run.finish();
            assertThat(agent.measured).isEmpty();
            assertThat(finals(agent)).hasSize(expected);
            assertThat(reportedWinner().get("gain_over_default").asDouble()).isEqualTo(9);
        }
    }

    @Test
    void aDefaultWhoseCodeIsStoredUnderOtherValuesIsStillKnown() throws IOException {
        for (String unused : List.of("[0, 1]", "[1, 0]")) {
            Files.writeString(
                    directory.resolve("k.tensor"),
                    "func f(B: constexpr, U: constexpr, x: i32[4]) -> i32[4] { return x + x / B }");
            Files.writeString(
                    directory.resolve("hone.toml"), "[kernels.f]\ntune = { B = [7050, 7010], U = " + unused + " }");
            begin(1000);
            run.nanos = candidate -> candidate.code().mlir().contains("7050") ? 5000 : 1000;
            Agent agent = run.join("w");
            run.finish();
            assertThat(agent.measured.isEmpty()).isEqualTo(unused.equals("[1, 0]"));
            assertThat(reportedWinner().get("gain_over_default").asDouble()).isEqualTo(5);
        }
    }

    @Test
    void aSlowDefaultThatFailsAsAFinalistCostsNoSecondFinal() throws IOException {
        Agent agent = divide(20, 7050, 7010, 7020, 7030, 7040);
        agent.distortion = report -> {
            if (!(report instanceof Report.Finals finals)) {
                return report;
            }
            String standard = agent.measured.getFirst();
            Report.Trial failed = new Report.Trial(standard, new Outcome.Rejected(new Failure(Failure.Kind.WRONG, "")));
            return new Report.Finals(
                    finals.trials().stream()
                            .map(trial -> trial.candidate().equals(standard) ? failed : trial)
                            .toList(),
                    Map.copyOf(Maps.filterKeys(finals.rounds(), key -> !key.equals(standard))),
                    List.of());
        };
        assertThat(only(run.finish()).winner().orElseThrow().configuration()).containsEntry("B", "7010");
        assertThat(finals(agent)).hasSize(1);
        assertThat(reportedWinner().has("gain_over_default")).isFalse();
    }

    /** The machine is twelve times slower for the first few trials, on whose scale all later scores would be. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aStaleScoreIsCorrectedWithAllThatWereBuiltOnIt(int workers) {
        begin(Simulation.trials(20), Simulation.policy(workers), false);
        for (int index = 0; index < workers; index++) {
            Agent agent = run.join("w" + index);
            agent.retimes = true;
            agent.slowdown = 12;
            run.after(7 * SECOND / 2, () -> agent.slowdown = 1);
        }
        TuningResult result = only(run.finish());
        assertThat(result.measuredNow()).isEqualTo(20);
        assertThat(run.database.trials(result.plan().problem().key()))
                .hasSize(20)
                .map(trial -> (Outcome.Measured) trial.outcome())
                .allSatisfy(trial -> assertThat(trial.score())
                        .isLessThan(2000)
                        .isCloseTo(trial.medianNanos(), withinPercentage(1e-6)));
    }
}
