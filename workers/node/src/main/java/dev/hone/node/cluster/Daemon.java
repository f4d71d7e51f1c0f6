package dev.hone.node.cluster;

import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.hone.model.HoneException;
import dev.hone.node.WorkerDevice;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;
import org.apache.pekko.actor.typed.ActorSystem;
import org.jspecify.annotations.Nullable;

/**
 * Serves whichever coordinator is at an address, run after run. It has a new actor system and a new device each time
 * that it joins.
 */
public final class Daemon {
    private static final Duration REDIAL = Duration.ofMillis(500);
    private static final int CONNECT_MILLISECONDS = 3000;

    private final HostAndPort coordinator;
    private final Optional<InetSocketAddress> bind;
    private final Optional<Tls> tls;
    private final String name;
    private final Supplier<WorkerDevice> devices;
    private final DaemonLog log;
    private @Nullable ActorSystem<Membership.Command> system;
    private boolean draining;

    /** Without {@code bind}, it listens on the address that faces the coordinator. */
    public Daemon(
            HostAndPort coordinator,
            Optional<InetSocketAddress> bind,
            Optional<Tls> tls,
            String name,
            Supplier<WorkerDevice> devices,
            Consumer<String> lines) {
        this.coordinator = coordinator;
        this.bind = bind;
        this.tls = tls;
        this.name = name;
        this.devices = devices;
        log = new DaemonLog(lines);
        bind.ifPresent(address -> {
            Tls.require(tls, address);
            Addresses.requireFree(address);
        });
        if (tls.isEmpty()) {
            try {
                // Keys that cannot be used end the command, where later they would only be logged.
                Tls.forAddress(tls, Addresses.resolve(coordinator));
            } catch (UnknownHostException _) {
                throw Tls.missing(coordinator.getHost());
            }
        }
    }

    /** Returns once it is drained. */
    public void run() {
        while (!isDraining()) {
            try {
                InetSocketAddress address = Addresses.resolve(coordinator);
                Tls.require(tls, address);
                Tls keys = dial(address);
                serve(new ClusterEndpoint(bind.isPresent() ? bind.get() : Addresses.facing(address), keys), address);
            } catch (UnknownHostException _) {
                log.state("waiting for a coordinator at %s: no such host".formatted(coordinator));
            } catch (SSLException error) {
                log.state("no TLS session with %s, which needs %s: %s"
                        .formatted(
                                coordinator,
                                tls.isPresent()
                                        ? "--tls with keys from the same `hone certs`"
                                        : "to be the same release of Hone and run as this user with no --tls, or else both sides need --tls with the same keys",
                                error.getMessage()));
            } catch (IOException error) {
                log.state("waiting for a coordinator at %s: %s".formatted(coordinator, error.getMessage()));
            } catch (HoneException error) {
                if (error.fault() != HoneException.Fault.ENVIRONMENT) {
                    throw error;
                }
                log.state(String.valueOf(error.getMessage()));
            }
            if (!isDraining()) {
                Uninterruptibles.sleepUninterruptibly(REDIAL);
            }
        }
        log.event("stopped");
    }

    /**
     * The cluster would find out too, but it cannot say why it fails, and costs more than a socket while it waits. Returns
     * the keys that the coordinator holds. The user's own are read anew, since they may have been cleared and made again.
     */
    private Tls dial(InetSocketAddress address) throws IOException {
        try (Socket socket = new Socket()) {
            socket.setSoTimeout(CONNECT_MILLISECONDS);
            socket.connect(address, CONNECT_MILLISECONDS);
            Tls keys = Tls.forAddress(tls, address);
            try (SSLSocket secured = (SSLSocket) keys.context()
                    .getSocketFactory()
                    .createSocket(socket, address.getAddress().getHostAddress(), address.getPort(), true)) {
                secured.startHandshake();
            }
            return keys;
        }
    }

    private void serve(ClusterEndpoint endpoint, InetSocketAddress address) {
        try (WorkerDevice device = devices.get()) {
            ActorSystem<Membership.Command> started = endpoint.start(
                    Membership.create(ClusterEndpoint.member(address), Gateway.VERSION, name, device, log));
            synchronized (this) {
                system = started;
                if (draining) {
                    started.tell(new Membership.Drain());
                }
            }
            started.getWhenTerminated().toCompletableFuture().join();
        } finally {
            synchronized (this) {
                system = null;
            }
        }
    }

    private synchronized boolean isDraining() {
        return draining;
    }

    /** Has the current trial finished and reported, and the rest of its lease handed back. */
    public synchronized void drain() {
        draining = true;
        log.event("draining");
        if (system != null) {
            system.tell(new Membership.Drain());
        }
    }
}
