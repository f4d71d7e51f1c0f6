package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.hone.model.ElementType;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.npy.Npy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterCommandsTest extends ClusterFixture {
    @Test
    void aMixedFleetGetsALibraryForEachDevice() throws Exception {
        Files.writeString(kernels.resolve("k.tensor"), "func f(x: f32[300000]) -> f32[300000] { return x + x }");
        Files.writeString(kernels.resolve("hone.toml"), "[kernels.f]\nbuffers.x.file = 'x.npy'");
        Tensor input = new Tensor(TensorType.of(ElementType.F32, 300_000), new byte[1_200_000]);
        input.elements().set(299_999, 1);
        Npy.write(kernels.resolve("x.npy"), input);
        Path keys = directory.resolve("keys");
        Invocation.hone("certs", keys).exits(0);
        HoneProcess worker = worker("--device", "cpu:generic", "--tls", keys);

        Invocation run =
                Invocation.hone(autotune(3, "--min-workers=2", "--tls", keys)).exits(0);

        assertThat(run.err())
                .contains("joined with cpu-generic", "/2 workers busy")
                .doesNotContain("SLF4J");
        assertThat(run.json().get("libraries")).hasSize(2).allMatch(file -> Files.exists(Path.of(file.asText())));
        JsonNode manifest =
                new ObjectMapper().readTree(out.resolve("manifest.json").toFile());
        assertThat(manifest.findValuesAsText("device"))
                .contains("cpu-generic")
                .doesNotHaveDuplicates()
                .hasSize(2);
        // Without its last element, the input would be all zeros.
        assertThat(manifest.findValues("warnings").toString()).doesNotContain("all-zero");
        assertThat(query("SELECT DISTINCT worker FROM trials WHERE device = 'cpu-generic'"))
                .singleElement()
                .asString()
                .endsWith("-" + worker.process.pid());
    }

    @Test
    void withNoWorkerItSaysWhatItWaitsForAndGivesUp() {
        assertThat(Invocation.hone(Map.of(), autotune(1, "--no-local-worker", "--target=cpu:znver3", "--wait=0.5s"))
                        .exits(3)
                        .err())
                .contains(
                        "waiting for a worker for --target cpu:znver3, for up to 0.5 s",
                        "gave up after waiting 0.5 s for a worker for --target cpu:znver3");
    }

    @Test
    void aBrokenKernelDoesNotWaitForAWorker() throws Exception {
        Files.writeString(kernels.resolve("k.tensor"), "func f(x: f32[3]) -> f32[4] { return x }");
        assertThat(Invocation.hone(autotune(1, "--no-local-worker")).exits(1).err())
                .contains("no kernel can be tuned")
                .doesNotContain("waiting");
    }

    @Test
    void aPortThatIsTakenIsNamed() throws Exception {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            address = "127.0.0.1:" + taken.getLocalPort();
            assertThat(Invocation.hone(autotune(1, "--no-local-worker"))
                            .exits(3)
                            .err())
                    .contains("cannot listen on " + address);
        }
    }

    /** Each is refused before any socket is opened. None would reach another host if it were not. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            autotune --listen 203.0.113.1:7411            | 2 | 203.0.113.1 is not a loopback address, so it needs --tls
            worker --join 0.0.0.0:7411                    | 2 | 0.0.0.0 is not a loopback address, so it needs --tls
            worker --join localhost:7411 --bind 203.0.113.2 | 2 | 203.0.113.2 is not a loopback address, so it needs --tls
            worker --join localhost                       | 2 | --join takes HOST:PORT
            worker --join localhost:99999                 | 2 | --join takes HOST:PORT
            worker --join localhost:7411 --device tpu     | 2 | is not a target
            worker --join localhost:7411 --tls nowhere    | 3 | there is no nowhere/authority.pem
            autotune --listen :7411                       | 2 | --listen takes HOST:PORT
            autotune --listen localhost:0                 | 2 | --listen needs a fixed port
            autotune --no-local-worker                    | 2 | need --listen
            autotune --min-workers 0                      | 2 | at least 1
            autotune --listen localhost:7411 --wait soon  | 2 | --wait
            """)
    void refuses(String command, int code, String message) {
        Stream<Object> path = command.startsWith("autotune") ? Stream.of(kernels, "--out", out) : Stream.empty();
        assertThat(Invocation.hone(Stream.concat(Stream.of(command.split(" ", -1)), path)
                                .toArray())
                        .exits(code)
                        .err())
                .contains(message);
        assertThat(out).doesNotExist();
    }
}
