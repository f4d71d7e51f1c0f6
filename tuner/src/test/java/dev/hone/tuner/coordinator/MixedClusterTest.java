package dev.hone.tuner.coordinator;

import static dev.hone.tuner.coordinator.Simulation.DEVICE;
import static dev.hone.tuner.coordinator.Simulation.HOST;
import static dev.hone.tuner.coordinator.Simulation.SECOND;
import static dev.hone.tuner.coordinator.Simulation.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Host;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.tuner.coordinator.Simulation.Agent;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Workers that differ in device, toolchain, cores or speed. */
class MixedClusterTest extends SimulationFixture {
    private static final Device NAMESAKE =
            new CpuDevice("cpu-one", "Other", "native", List.of("sse2"), 256, 16, 32 << 10, 1 << 20);

    @Test
    void eachKindGetsItsOwnWinnersAndLibraryAndKeepsItsName() {
        begin(4);
        run.join("one");
        run.join("two", with(DEVICE.named("cpu-two")));
        run.after(2 * SECOND, () -> run.join("namesake", with(NAMESAKE)));
        run.after(2 * SECOND, () -> run.join("larger", new Host(DEVICE, HOST.toolchain(), HOST.memoryBytes(), 8)));
        Summary summary = run.finish();
        assertThat(summary.warnings()).isEmpty();
        assertThat(summary.results())
                .map(result -> result.winner().orElseThrow().measured().worker())
                .containsExactly("one", "two", "namesake", "larger");
        assertThat(summary.libraries())
                .map(library -> library.getParent().getFileName().toString())
                .doesNotHaveDuplicates()
                .startsWith("cpu-one", "cpu-two")
                .last()
                .asString()
                .matches("cpu-one-[0-9a-f]{6}");
        assertThat(summary.libraries().get(2)).hasContent("namesake");

        begin(Simulation.trials(4), Simulation.policy(2), false);
        List<Agent> again = List.of(run.join("namesake", with(NAMESAKE)), run.join("one"));
        assertThat(run.finish().libraries())
                .containsExactly(summary.libraries().get(2), summary.libraries().getFirst());
        assertThat(again).allMatch(agent -> agent.jobs.isEmpty());

        begin(4);
        run.join("smaller", new Host(DEVICE, HOST.toolchain(), HOST.memoryBytes(), 1));
        assertThat(run.finish().libraries()).doesNotContainAnyElementsOf(summary.libraries());
        assertThat(summary.libraries())
                .allSatisfy(library -> assertThat(library).exists());
    }

    @Test
    void aKindThatLosesItsWorkersDoesNotCostTheOthersTheirLibraries() {
        begin(4);
        run.join("one");
        run.after(2 * SECOND, run.join("two", with(DEVICE.named("cpu-two")))::kill);
        Summary summary = run.finish();
        assertThat(summary.libraries()).containsExactly(directory.resolve("out/cpu-one/libkernels.so"));
        assertThat(summary.errors()).singleElement().asString().contains("for a worker with cpu-two");
    }

    @Test
    void aWorkersOwnSpeedDecidesNothing() {
        begin(Simulation.trials(30), Simulation.policy(4), false);
        IntStream.range(0, 4).forEach(index -> run.join("w" + index).slowdown = 1 + index);
        TuningResult result = only(run.finish());
        List<Outcome.Measured> results = result.trials().stream()
                .map(trial -> (Outcome.Measured) trial.outcome())
                .toList();
        assertThat(results.stream().map(Outcome.Measured::worker).distinct()).hasSize(4);
        double scale = results.getFirst().score() / truth(results.getFirst());
        assertThat(results)
                .allSatisfy(each -> assertThat(each.score() / truth(each)).isCloseTo(scale, within(1e-9)));
        assertThat(truth(result.winner().orElseThrow().measured()))
                .isEqualTo(results.stream()
                        .mapToDouble(MixedClusterTest::truth)
                        .min()
                        .orElseThrow());
    }

    private static double truth(Outcome.Measured result) {
        return result.medianNanos() / (1 + Integer.parseInt(result.worker().substring(1)));
    }

    @Test
    void aTimeWithoutABaselineIsNotRanked() {
        begin(Simulation.trials(10), Simulation.policy(2), false);
        Agent loner = run.join("loner");
        loner.distortion = report -> report instanceof Report.Trial(String key, Outcome _)
                ? new Report.Trial(key, new Outcome.Measured(1, 1, 1, "", key, "loner"))
                : report;
        run.join("honest");
        assertThat(only(run.finish()).trials())
                .hasSize(10)
                .allMatch(trial -> ((Outcome.Measured) trial.outcome()).worker().equals("honest"));
        assertThat(loner.refusal).contains("it sent a result that does not match its job");
    }

    @Test
    void aMismatchIsRefusedWithTheReason() {
        begin(
                Simulation.trials(2),
                new AdmissionPolicy("cpu", OptionalInt.of(2), true, 1, Duration.ofMinutes(1)),
                false);
        Agent small = run.join("small", new Host(DEVICE, HOST.toolchain(), 1 << 20, 2));
        run.join("first");
        Agent newer = run.join("newer", new Host(DEVICE, "LLVM 23", HOST.memoryBytes(), 2));
        Agent narrow = run.join("narrow", new Host(DEVICE, HOST.toolchain(), HOST.memoryBytes(), 1));
        assertThat(only(run.finish()).winner()).isPresent();
        assertThat(newer.refusal).contains("its toolchain is LLVM 23, and this run's workers for cpu-one have LLVM 22");
        assertThat(narrow.refusal).contains("--threads is 2, and it can run only 1");
        assertThat(small.refusal.orElseThrow()).contains("square N=200 needs about");
        assertThat(List.of(newer, narrow, small)).allMatch(agent -> agent.jobs.isEmpty());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "../escape",
                "cpu-../../escape",
                "/tmp/escape",
                "cpu-a b",
                "cpu-$(x)",
                "cpu-a\n",
                "results.db",
                ""
            })
    void aDevicesNameCannotBeAPath(String name) {
        begin(1);
        Agent odd = run.join("odd\u001b[2J\nname", with(DEVICE.named(name)));
        run.join("plain");
        assertThat(run.finish().libraries()).containsExactly(directory.resolve("out/cpu-one/libkernels.so"));
        assertThat(odd.jobs).isEmpty();
        assertThat(run.notes)
                .contains("worker odd [2J name is refused: its device does not have the name of a CPU or a GPU");
    }
}
