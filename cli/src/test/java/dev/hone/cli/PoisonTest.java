package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

class PoisonTest extends ClusterFixture {
    @Test
    void aCandidateThatKillsEveryWorkerItTouchesCostsThreeOfThem() throws Exception {
        Files.writeString(
                kernels.resolve("k.tensor"),
                "func f(BOUND: constexpr, x: i32[64]) -> i32[64] { return x - x / BOUND * BOUND }");
        Files.writeString(
                kernels.resolve("hone.toml"),
                "[kernels.f]\nbuffers.x.range = [0, 1000]\ntune.BOUND = [1000, %d, 2000]"
                        .formatted(HoneProcess.POISON));
        List<HoneProcess> workers = List.of(worker(), worker(), worker(), worker());

        JsonNode winner = Invocation.hone(autotune(3, "--no-local-worker", "--min-workers=4"))
                .exits(0)
                .json()
                .at("/winners/0");

        assertThat(winner.at("/failures/0/cause").asText()).isEqualTo("lost");
        assertThat(winner.at("/failures/0/in_common/BOUND/0").asInt()).isEqualTo(HoneProcess.POISON);
        assertThat(winner.get("rejected").intValue()).isEqualTo(1);
        assertThat(workers).filteredOn(worker -> worker.process.isAlive()).hasSize(1);

        JsonNode again =
                Invocation.hone(autotune(3, "--no-local-worker")).exits(0).json();
        assertThat(again.at("/winners/0/measured_now").intValue()).isZero();
        assertThat(workers).filteredOn(worker -> worker.process.isAlive()).hasSize(1);
    }
}
