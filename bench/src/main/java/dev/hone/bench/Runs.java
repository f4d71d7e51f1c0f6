package dev.hone.bench;

import dev.hone.model.Cache;
import dev.hone.node.Station;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.campaign.Brief;
import dev.hone.tuner.campaign.Settings;
import dev.hone.tuner.campaign.Summary;
import dev.hone.tuner.fleet.Coordinator;
import dev.hone.tuner.fleet.Observer;
import dev.hone.tuner.fleet.Stage;
import dev.hone.tuner.fleet.Terms;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Profile;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.project.Shape;
import dev.hone.tuner.search.Strategy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Whole runs with the default settings, each from an empty database under a directory. */
record Runs(Project project, Path directory, Map<String, Station> stations) {
    /** With no shapes, it takes the project's own. */
    Summary tune(List<Shape> shapes, int trials, long seed) throws IOException {
        long start = System.nanoTime();
        Profile profile = Profile.defaults().withTrials(trials);
        Path out = Files.createTempDirectory(directory, "run");
        try (ResultsDatabase database = ResultsDatabase.open(out.resolve("results.db"));
                Stage stage = new Stage(Optional.empty())) {
            Brief brief = new Brief(
                    project,
                    target -> Plan.all(project.select(List.of(), shapes), target, error -> {
                        throw error;
                    }),
                    new Settings(profile, Strategy.AUTO, seed, false, Cache.WARM),
                    database,
                    out,
                    false,
                    false);
            return Coordinator.run(
                    brief,
                    new Terms("cpu", OptionalInt.empty(), false, stations.size(), Duration.ofMinutes(1)),
                    stations,
                    stage,
                    () -> System.nanoTime() - start,
                    Observer.NONE);
        }
    }
}
