package dev.hone.cli;

import dev.hone.model.Cache;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.Interval;
import dev.hone.model.Outcome;
import dev.hone.results.DeviceKind;
import dev.hone.results.RangeSplit;
import dev.hone.results.RangeTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.RunResults;
import dev.hone.results.SizeTime;
import dev.hone.results.StoredProblem;
import dev.hone.results.StoredTrial;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/** Stores a run with made-up times. A candidate is known by its value of TILE. */
final class StoredRun {
    private final ResultsDatabase database;
    private final Device device;
    private final int threads;
    private final long run;
    private final List<Winner> current = new ArrayList<>();
    private final Map<String, Outcome.Measured> finalists = new HashMap<>();
    private Subject subject;

    StoredRun(Path file) {
        this(file, "a CPU", 2);
    }

    StoredRun(Path file, String description, int threads) {
        this.threads = threads;
        device = new CpuDevice("cpu-test", description, "native", List.of("avx2"), 256, 16, 1 << 15, 1 << 20);
        database = ResultsDatabase.open(file);
        database.nameDevice(device.name(), new DeviceKind(device, threads));
        run = database.startRun(Map.of("project", "kernels"));
        subject = new Subject("gemm", "M=8,N=64", device.name());
    }

    /** What follows is of this subject, in place of gemm at M=8,N=64. */
    StoredRun at(String kernel, String shape) {
        subject = new Subject(kernel, shape, device.name());
        finalists.clear();
        return this;
    }

    StoredRun tried(int tile, double score, double median) {
        save(tile, new Outcome.Measured(score, median, median, "", "", "worker"));
        return this;
    }

    StoredRun rejected(int tile, Failure.Kind kind, String message) {
        save(tile, new Outcome.Rejected(new Failure(kind, message)));
        return this;
    }

    StoredRun finalist(int tile, double nanos) {
        Outcome.Measured measured = new Outcome.Measured(nanos, nanos, nanos, "", "", "worker");
        finalists.put(save(tile, measured).key(), measured);
        return this;
    }

    /** Its interval reaches a share of its time to either side. */
    StoredRun won(int tile, double nanos, double reach) {
        finalist(tile, nanos);
        Winner winner = new Winner(
                subject,
                key(tile),
                configuration(tile),
                finalists.get(key(tile)),
                new Interval(nanos * (1 - reach), nanos * (1 + reach)),
                List.of(),
                Optional.of(Winner.Rule.FASTEST),
                new Winner.Origin("kernels", threads, Duration.ofMillis(30), Cache.WARM),
                1,
                "",
                List.of());
        database.saveFinal(run, finalists, winner, "source", "mlir");
        current.add(winner);
        return this;
    }

    /** A range of T with one variant, which takes these times at T = 1, 2 and so on. */
    StoredRun served(int tile, double mean, double... nanos) {
        SequencedMap<String, SizeTime> times = new LinkedHashMap<>();
        for (double each : nanos) {
            times.put("T=" + (times.size() + 1), new SizeTime(each, new Interval(0.99 * each, 1.01 * each)));
        }
        RangeSplit split = new RangeSplit(
                List.of(new RangeSplit.Part(
                        subject.shape(), subject.shape() + "@2", key(tile), configuration(tile), times)),
                new SizeTime(mean, new Interval(mean, mean)));
        new RangeTable(database)
                .save(
                        run,
                        new StoredProblem(problem(), subject),
                        split,
                        new Winner.Origin("kernels", threads, Duration.ofMillis(30), Cache.WARM),
                        "source",
                        1,
                        List.of());
        current.add(database.winner(subject).orElseThrow());
        return this;
    }

    /** Every stored winner is still current. */
    StoredRun reused() {
        current.addAll(database.winners(device.name()));
        return this;
    }

    Path finished() {
        new RunResults(database).finish(run, device, current);
        return stopped();
    }

    Path stopped() {
        database.close();
        return database.file();
    }

    private StoredTrial save(int tile, Outcome outcome) {
        StoredTrial trial = new StoredTrial(key(tile), configuration(tile), outcome);
        database.saveTrial(run, subject, problem(), trial);
        return trial;
    }

    private String problem() {
        return subject + device.description() + threads;
    }

    private String key(int tile) {
        return problem() + ":" + tile;
    }

    private static SequencedMap<String, String> configuration(int tile) {
        return new LinkedHashMap<>(Map.of("TILE", Integer.toString(tile)));
    }
}
