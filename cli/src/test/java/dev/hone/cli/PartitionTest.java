package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A coordinator and a worker in two network namespaces, with nothing but one cable between them. */
class PartitionTest extends ClusterFixture {
    private static final int TRIALS = 20;

    private final String head = "hone-head-" + ProcessHandle.current().pid();
    private final String node = "hone-node-" + ProcessHandle.current().pid();

    private static Invocation ip(String arguments) throws Exception {
        return Invocation.program("sh", "-c", "ip " + arguments);
    }

    @AfterEach
    void removeNamespaces() throws Exception {
        ip("netns delete " + head);
        ip("netns delete " + node);
    }

    /** The worker keeps its address, and what it sends is lost. */
    private void cable(String state) throws Exception {
        ip("-n " + head + " link set wire " + state).exits(0);
    }

    @Test
    void aWorkerThatIsCutOffComesBack() throws Exception {
        Invocation made = ip("netns add " + head);
        assumeTrue(made.exitCode() == 0, "needs iproute2, and the right to make network namespaces: " + made.out());
        ip("netns add " + node).exits(0);
        Invocation wired = ip("-n %s link add wire type veth peer name wire netns %s".formatted(head, node));
        assumeTrue(wired.exitCode() == 0, "needs veth devices: " + wired.out());
        for (String host : List.of(head, node)) {
            ip("-n %s address add 192.0.2.%d/24 dev wire".formatted(host, host.equals(head) ? 1 : 2))
                    .exits(0);
            ip("-n " + host + " link set wire up").exits(0);
            ip("-n " + host + " link set lo up").exits(0);
        }
        Path keys = directory.resolve("keys");
        Invocation.hone("certs", keys).exits(0);
        HoneProcess worker =
                start(List.of("ip", "netns", "exec", node), "worker", "--join", "192.0.2.1:7411", "--tls", keys);
        address = "0.0.0.0:7411";
        worker.hold();
        HoneProcess coordinator =
                start(List.of("ip", "netns", "exec", head), autotune(TRIALS, "--no-local-worker", "--tls", keys));

        worker.awaitHolding();
        cable("down");
        worker.release();
        Thread.sleep(Duration.ofSeconds(1));
        cable("up");
        coordinator.await(() -> !stored().isEmpty());

        worker.hold();
        worker.awaitHolding();
        List<String> kept = stored();
        cable("down");
        worker.release();
        coordinator.awaitLog("is lost, and its work goes to another");
        worker.awaitLog("lost the coordinator");
        cable("up");

        assertThat(coordinator.exits(0).json().at("/winners/0/measured_now").intValue())
                .isEqualTo(TRIALS);
        assertThat(stored()).containsAll(kept).hasSize(TRIALS);
        assertThat(query("SELECT failure FROM trials WHERE failure IS NOT NULL"))
                .isEmpty();
    }
}
