package dev.hone.cli;

import dev.hone.model.HoneException;
import dev.hone.node.cluster.Addresses;
import dev.hone.node.cluster.ClusterEndpoint;
import dev.hone.node.cluster.Tls;
import dev.hone.tuner.config.Durations;
import dev.hone.tuner.coordinator.AdmissionPolicy;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that open a run to other hosts. */
final class ClusterOptions {
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "Share the work with the workers that join this address.")
    @Nullable
    String listen;

    @Option(
            names = "--tls",
            paramLabel = "DIR",
            description = "Keys from `hone certs`. Default, on loopback only: keys that Hone makes for this user.")
    @Nullable
    Path tls;

    @Option(
            names = "--min-workers",
            paramLabel = "N",
            description = "Start only once this many workers have joined, counting the local one. Default: 1.")
    int minWorkers = 1;

    @Option(
            names = "--no-local-worker",
            description = "Leave all work to the workers that join. This host then needs no toolchain.")
    boolean noLocalWorker;

    @Option(
            names = "--wait",
            paramLabel = "TIME",
            description = "Give up once work has waited this long for a worker. Default: 5m.")
    @Nullable
    String patience;

    Optional<ClusterEndpoint> endpoint() {
        if (listen == null) {
            if (tls != null || minWorkers > 1 || noLocalWorker || patience != null) {
                throw HoneException.usage("--tls, --min-workers, --no-local-worker and --wait need --listen HOST:PORT");
            }
            return Optional.empty();
        }
        InetSocketAddress address = Addresses.own("--listen", Addresses.parse("--listen", listen, true));
        if (address.getPort() == 0) {
            throw HoneException.usage("--listen needs a fixed port for workers to join, not 0");
        }
        return Optional.of(new ClusterEndpoint(address, Optional.ofNullable(tls).map(Tls::load)));
    }

    AdmissionPolicy admissionPolicy(TargetOptions target) {
        if (minWorkers < 1) {
            throw HoneException.usage("--min-workers must be at least 1");
        }
        return new AdmissionPolicy(
                target.name(),
                target.threads(),
                listen != null,
                minWorkers,
                patience == null ? PATIENCE : Durations.ofOption("--wait", patience));
    }
}
