package dev.hone.tuner.bundle;

import dev.hone.model.Cache;
import dev.hone.node.Workspace;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.search.Strategy;
import dev.hone.tuner.tuning.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Takes a project's bundles there and back in this process, with no archive and no runtime. */
record RoundTrip(Project project, ResultsDatabase database, Path directory) {
    RoundTrip(Path directory) {
        this(Project.load(directory), ResultsDatabase.open(directory.resolve("results.db")), directory);
    }

    Packer pack(Destination destination, int trials, long seed, Workspace workspace) throws IOException {
        Profile profile = new Profile(
                OptionalInt.of(trials), Optional.empty(), 2, Workshop.TIME, Workshop.TIME, Workshop.TIMEOUT);
        Packer packer = new Packer(
                project.path(),
                destination,
                new Settings(profile, Strategy.AUTO, seed, false, Cache.WARM),
                database,
                Workshop.TOOLCHAIN,
                workspace);
        packer.add(
                Plan.all(project.kernels(), packer.target(), error -> {
                    throw error;
                }),
                _ -> {});
        return packer;
    }

    RecordedResults measure(Path bundle, Map<String, String> environment, Optional<Duration> budget)
            throws IOException {
        Path file = Files.createTempFile(directory, "results", ".jsonl");
        try (BundleSession session = new BundleSession(bundle, file, environment, _ -> {})) {
            session.run(budget, () -> Duration.ZERO);
        }
        return RecordedResults.read(file);
    }

    Importer.Result merge(RecordedResults recorded) {
        return Importer.merge(recorded, project, database);
    }
}
