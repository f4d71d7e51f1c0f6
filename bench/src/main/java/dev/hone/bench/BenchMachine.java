package dev.hone.bench;

import static java.util.Objects.requireNonNull;

import com.google.common.math.Quantiles;
import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.coordinator.LocalDevice;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.search.Configuration;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** This machine, for tuning on and for timing configurations against each other afterwards. */
final class BenchMachine implements AutoCloseable {
    private static final Duration EACH = Duration.ofMillis(400);

    private final Machine machine;
    private final DefaultRuns runs;

    BenchMachine(Path kernels, Path directory, int threads) {
        Toolchain toolchain = Toolchain.find(System.getenv());
        Target target = Target.local(
                toolchain, "cpu", OptionalInt.of(threads), Profile.defaults().trialTime());
        machine = new Machine(toolchain, target.device());
        runs = new DefaultRuns(
                Project.load(kernels), directory, Map.of(Machine.LOCAL, new LocalDevice(target, machine::perform)));
    }

    DefaultRuns runs() {
        return runs;
    }

    /** Each one's time over the fastest's, from one interleaved measurement. */
    List<Double> sideBySide(Plan plan, List<Configuration> configurations) {
        List<Candidate> all = configurations.stream().map(plan::candidate).toList();
        List<Candidate> distinct = all.stream().distinct().toList();
        Map<String, List<Double>> rounds = compare(machine, plan, distinct, EACH.multipliedBy(distinct.size()))
                .rounds();
        List<Double> first = requireNonNull(rounds.get(all.getFirst().key()));
        List<Double> ratios = all.stream()
                .map(candidate -> requireNonNull(rounds.get(candidate.key())))
                .map(own -> Quantiles.median()
                        .compute(IntStream.range(0, own.size())
                                .mapToDouble(round -> own.get(round) / first.get(round))
                                .toArray()))
                .toList();
        return ratios.stream().map(ratio -> ratio / Collections.min(ratios)).toList();
    }

    /** Puts candidates through a finalist's checks, and times them against each other. */
    static Report.Finals compare(Machine machine, Plan plan, List<Candidate> candidates, Duration time) {
        List<Report> reports = new ArrayList<>();
        Duration timeout = Profile.defaults().timeout();
        machine.perform(new Job.Compare(plan.problem(), candidates, time, timeout), reports::add);
        return (Report.Finals) reports.getFirst();
    }

    @Override
    public void close() {
        machine.close();
    }
}
