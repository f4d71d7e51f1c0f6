package dev.hone.bench;

import dev.hone.model.Cache;
import dev.hone.model.LibraryName;
import dev.hone.node.WorkerDevice;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.coordinator.ActorRuntime;
import dev.hone.tuner.coordinator.AdmissionPolicy;
import dev.hone.tuner.coordinator.Coordinator;
import dev.hone.tuner.coordinator.Observer;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.search.Strategy;
import dev.hone.tuner.tuning.RunConfig;
import dev.hone.tuner.tuning.Settings;
import dev.hone.tuner.tuning.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Whole runs with the default settings, each from an empty database under a directory. */
record DefaultRuns(Project project, Path directory, Map<String, WorkerDevice> devices) {
    /** With no shapes, it takes the project's own. */
    Summary tune(List<Shape> shapes, int trials, long seed) throws IOException {
        long start = System.nanoTime();
        Profile profile = Profile.defaults().withTrials(trials);
        Path out = Files.createTempDirectory(directory, "run");
        try (ResultsDatabase database = ResultsDatabase.open(out.resolve("results.db"));
                ActorRuntime runtime = new ActorRuntime(Optional.empty())) {
            RunConfig config = new RunConfig(
                    project,
                    target -> Plan.all(project.select(List.of(), shapes), target, error -> {
                        throw error;
                    }),
                    new Settings(profile, Strategy.AUTO, seed, false, Cache.WARM),
                    database,
                    out,
                    false,
                    false,
                    LibraryName.DEFAULT,
                    false);
            return Coordinator.run(
                    config,
                    new AdmissionPolicy("cpu", OptionalInt.empty(), false, devices.size(), Duration.ofMinutes(1)),
                    devices,
                    runtime,
                    () -> System.nanoTime() - start,
                    Observer.NONE);
        }
    }
}
