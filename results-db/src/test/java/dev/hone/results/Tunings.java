package dev.hone.results;

import dev.hone.model.Cache;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Interval;
import dev.hone.model.Outcome;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Stores what a run would. */
final class Tunings {
    static final Device DEVICE = device("one maker's");
    static final Subject GEMM = new Subject("gemm", "N=8", DEVICE.name());

    private Tunings() {}

    static Device device(String description) {
        return new CpuDevice("cpu-test", description, "native", List.of("avx2"), 256, 16, 1 << 15, 1 << 20);
    }

    static Outcome.Measured measured(double nanos) {
        return new Outcome.Measured(nanos, nanos, nanos, "histogram", "partner", "worker");
    }

    static StoredTrial trial(String key, Outcome outcome) {
        return new StoredTrial(key, new LinkedHashMap<>(Map.of("TILE", key)), outcome);
    }

    /** A whole run, in which one candidate is tried, wins and is exported. Returns its id. */
    static long tune(
            ResultsDatabase database, Device device, Subject subject, String key, double nanos, String project) {
        database.nameDevice(device.name(), new DeviceKind(device, 2));
        long run = database.startRun(Map.of("device", device.description(), "threads", "2", "key", key));
        StoredTrial trial = trial(key, measured(nanos));
        database.saveTrial(run, subject, subject + device.description(), trial);
        Winner winner = new Winner(
                subject,
                key,
                trial.configuration(),
                measured(nanos),
                new Interval(nanos - 1, nanos + 1),
                List.of(),
                Optional.of(Winner.Rule.FASTEST),
                new Winner.Origin(project, 2, Duration.ofMillis(30), Cache.WARM),
                1,
                "field",
                List.of());
        database.saveFinal(run, Map.of(key, measured(nanos)), winner, "source of " + key, "mlir");
        database.saveExport(new Export(
                device, "toolchain", key, "[]", new LinkedHashMap<>(Map.of(key + ".so", new byte[] {0, 1}))));
        new RunResults(database).finish(run, device, database.winners(device.name()));
        return run;
    }
}
