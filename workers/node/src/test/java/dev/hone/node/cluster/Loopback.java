package dev.hone.node.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.hone.node.Actors;
import dev.hone.node.WorkerDevice;
import dev.hone.node.WorkerEvent;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** A real gateway on a free loopback port, with the test in the coordinator's place. */
final class Loopback implements AutoCloseable {
    final InetSocketAddress address;
    final BlockingQueue<WorkerEvent> heard = new LinkedBlockingQueue<>();
    final BlockingQueue<String> log = new LinkedBlockingQueue<>();
    final ActorSystem<Void> system;
    private final List<Runnable> endings = new ArrayList<>();

    Loopback(Optional<Tls> tls) throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            address = (InetSocketAddress) free.getLocalSocketAddress();
        }
        Behavior<WorkerEvent> listener = Behaviors.receiveMessage(event -> {
            heard.add(event);
            return Behaviors.same();
        });
        system = new ClusterEndpoint(address, tls).start(Behaviors.setup(context -> {
            context.spawn(Gateway.create(context.spawn(listener, "coordinator")), "gateway");
            return Behaviors.empty();
        }));
        endings.add(system::terminate);
    }

    void daemon(Optional<Tls> tls, WorkerDevice device) {
        Daemon daemon = new Daemon(
                HostAndPort.fromParts("localhost", address.getPort()),
                Optional.empty(),
                tls,
                "daemon",
                () -> device,
                log::add);
        Thread.ofPlatform().daemon().start(daemon::run);
        endings.add(daemon::drain);
    }

    /** Another node on loopback, which ends with this one. */
    <T> ActorSystem<T> node(Optional<Tls> tls, Behavior<T> root) {
        ActorSystem<T> other = new ClusterEndpoint(new InetSocketAddress(address.getAddress(), 0), tls).start(root);
        endings.add(other::terminate);
        return other;
    }

    /** A node that speaks no TLS, which Hone itself cannot start. */
    <T> ActorSystem<T> plainNode(Behavior<T> root) {
        Config settings = ConfigFactory.parseString(
                        "pekko.remote.artery { transport = tcp, canonical { hostname = 127.0.0.1, port = 0 } }")
                .withFallback(ConfigFactory.parseResources(ClusterEndpoint.class, "cluster.conf"))
                .withFallback(Actors.settings());
        ActorSystem<T> other = ActorSystem.create(root, "hone", settings);
        endings.add(other::terminate);
        return other;
    }

    /** Passes over the items before the first that is wanted. */
    static <T> T next(BlockingQueue<T> queue, Predicate<T> wanted) throws InterruptedException {
        while (true) {
            T item = queue.poll(1, TimeUnit.MINUTES);
            assertThat(item).isNotNull();
            if (wanted.test(item)) {
                return item;
            }
        }
    }

    @Override
    public void close() {
        endings.forEach(Runnable::run);
    }
}
