package dev.hone.tuner.tuning;

import com.google.common.collect.Iterables;
import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.LibraryName;
import dev.hone.node.Machine;
import dev.hone.node.WorkerDevice;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.coordinator.ActorRuntime;
import dev.hone.tuner.coordinator.AdmissionPolicy;
import dev.hone.tuner.coordinator.Coordinator;
import dev.hone.tuner.coordinator.LocalDevice;
import dev.hone.tuner.coordinator.Observer;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.search.Strategy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Tunes through the actors, the database and the real machine, which a test may make misbehave. */
abstract class RunFixture {
    static final String SCALE = "func scale(N: constexpr, x: f32[N]) -> f32[N] { return x * %d }\n";

    @TempDir
    Path directory;

    final List<Job> jobs = new CopyOnWriteArrayList<>();
    Target target = Workshop.TARGET;
    Machine machine = Workshop.MACHINE;
    UnaryOperator<Job> sabotage = job -> job;

    @BeforeEach
    void writeProject() throws IOException {
        write(SCALE.formatted(3), "[kernels.scale]\nshapes = [{ N = 1000 }]");
    }

    void write(String source, String configuration) throws IOException {
        Files.writeString(directory.resolve("kernels.tensor"), source);
        Files.writeString(directory.resolve("hone.toml"), configuration);
    }

    Summary tune(int trials, String... kernels) {
        return tune(directory, trials, List.of(kernels), List.of());
    }

    Summary tune(Path path, int trials, List<String> kernels, List<Shape> shapes) {
        jobs.clear();
        Project project = Project.load(path);
        Profile profile = new Profile(
                OptionalInt.of(trials), Optional.empty(), 2, target.trialTime(), Workshop.TIME, Workshop.TIMEOUT);
        WorkerDevice device = new LocalDevice(target, (job, reports) -> {
            jobs.add(job);
            machine.perform(sabotage.apply(job), reports);
        });
        try (ResultsDatabase database = ResultsDatabase.open(directory.resolve("results.db"));
                ActorRuntime runtime = new ActorRuntime(Optional.empty())) {
            RunConfig config = new RunConfig(
                    project,
                    found -> Plan.all(project.select(kernels, shapes), found, error -> {
                        throw error;
                    }),
                    new Settings(profile, Strategy.AUTO, 0, false, target.cache()),
                    database,
                    directory.resolve("out"),
                    false,
                    false,
                    LibraryName.DEFAULT,
                    false);
            return Coordinator.run(
                    config,
                    new AdmissionPolicy("cpu", OptionalInt.empty(), false, 1, Workshop.TIMEOUT),
                    Map.of("local", device),
                    runtime,
                    () -> 0,
                    Observer.NONE);
        }
    }

    List<String> measured() {
        return jobs.stream()
                .flatMap(job -> job instanceof Job.Measure measure ? measure.candidates().stream() : Stream.empty())
                .map(Candidate::key)
                .toList();
    }

    static TuningResult only(Summary summary) {
        return Iterables.getOnlyElement(summary.results());
    }

    Path library() {
        return directory.resolve("out").resolve(target.device().name()).resolve("libkernels.so");
    }
}
