package dev.hone.tuner.fleet;

import com.google.common.collect.Iterables;
import dev.hone.tuner.campaign.Standing;
import dev.hone.tuner.campaign.Summary;
import dev.hone.tuner.project.Profile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A small matmul, and one simulated run of it after another. */
abstract class FleetFixture {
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
        begin(Simulation.trials(trials), Simulation.terms(1), false);
    }

    void begin(Profile profile, Terms terms, boolean retries) {
        end();
        run = new Simulation(directory, profile, terms, retries);
    }

    @AfterEach
    void end() {
        if (run != null) {
            run.close();
            run = null;
        }
    }

    static Standing only(Summary summary) {
        return Iterables.getOnlyElement(summary.standings());
    }
}
