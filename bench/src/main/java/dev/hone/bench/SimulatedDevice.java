package dev.hone.bench;

import static java.util.stream.Collectors.toMap;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.hone.model.Candidate;
import dev.hone.model.CpuDevice;
import dev.hone.model.Host;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.StageTimes;
import dev.hone.node.WorkerDevice;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/** Stands in for a device: it compiles and runs nothing, sleeps through each trial, and makes up a time from the code. */
record SimulatedDevice(String name, Duration trial, LongAdder busyNanos) implements WorkerDevice {
    private static final Host HOST = new Host(
            new CpuDevice(
                    "cpu-simulated",
                    "simulated",
                    "native",
                    List.of("avx2", "avx512f", "fma", "sse2"),
                    512,
                    32,
                    32 << 10,
                    1 << 20),
            "none",
            64L << 30,
            8);

    /** About as long as a real one, so that the database and the heap carry their usual load. */
    private static final int HISTOGRAM_LENGTH = 600;

    @Override
    public Host open(String target) {
        return HOST;
    }

    @Override
    public void perform(Job job, Consumer<Report> reports) {
        switch (job) {
            case Job.Measure measure -> {
                for (Candidate candidate : measure.candidates()) {
                    work();
                    reports.accept(trial(
                            candidate,
                            measure.baseline()
                                    .map(Job.TimingBaseline::candidate)
                                    .orElse(candidate)));
                }
            }
            case Job.Compare compare -> {
                work();
                reports.accept(new Report.Finals(
                        compare.finalists().stream()
                                .map(finalist ->
                                        trial(finalist, compare.finalists().getFirst()))
                                .toList(),
                        compare.finalists().stream()
                                .collect(toMap(
                                        Candidate::key,
                                        finalist -> Collections.nCopies(Report.Finals.MIN_ROUNDS, nanos(finalist)))),
                        List.of()));
            }
            case Job.Compile _ -> {}
            case Job.TimeStages profile -> {
                work();
                List<Double> ones = Collections.nCopies(profile.timers(), 1.0);
                reports.accept(new Report.StagesTimed(new StageTimes(profile.timers(), ones, ones)));
            }
            case Job.Link _ -> {
                work();
                reports.accept(new Report.Linked(new byte[0], new byte[0], List.of()));
            }
        }
    }

    /** Only the nominal time counts as busy, so a sleep that a loaded host stretches does not flatter the figure. */
    private void work() {
        Uninterruptibles.sleepUninterruptibly(trial);
        busyNanos.add(trial.toNanos());
    }

    /** Shorter code is a little faster, which gives the search a slope to follow. */
    private static double nanos(Candidate candidate) {
        return candidate.code().mlir().length()
                * (1 + Math.floorMod(candidate.key().hashCode(), 1000) / 1000.0);
    }

    private Report.Trial trial(Candidate candidate, Candidate baseline) {
        double nanos = nanos(candidate);
        return new Report.Trial(
                candidate.key(),
                new Outcome.Measured(nanos, nanos, nanos, "A".repeat(HISTOGRAM_LENGTH), baseline.key(), name));
    }
}
