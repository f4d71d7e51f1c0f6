package dev.hone.tuner.coordinator;

import com.google.common.collect.Iterables;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A small matmul, and one simulated run of it after another. */
abstract class SimulationFixture {
    @TempDir
    Path directory;

    Simulation run;

    @BeforeEach
    void writeProject() throws IOException {
        Files.writeString(
                directory.resolve("k.tensor"),
                "func square(N: constexpr, a: f32[N, N]) -> f32[N, N] { return matmul(a, a) }");
        shapes("200");
    }

    void shapes(String sizes) throws IOException {
        Files.writeString(directory.resolve("hone.toml"), "[kernels.square]\nshapes = [{ N = " + sizes + " }]");
    }

    void begin(int trials) {
        begin(Simulation.trials(trials), Simulation.policy(1), false);
    }

    void begin(Profile profile, AdmissionPolicy policy, boolean retries) {
        end();
        run = new Simulation(directory, profile, policy, retries);
    }

    @AfterEach
    void end() {
        if (run != null) {
            run.close();
            run = null;
        }
    }

    static TuningResult only(Summary summary) {
        return Iterables.getOnlyElement(summary.results());
    }
}
