package dev.hone.node.cluster;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.hone.node.Actors;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.BootstrapSetup;
import org.apache.pekko.actor.PoisonPill;
import org.apache.pekko.actor.setup.ActorSystemSetup;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.remote.artery.tcp.SSLEngineProviderSetup;

/** Where a member of a cluster listens, and with which keys. Port 0 is any free one. */
public record ClusterEndpoint(InetSocketAddress address, Tls tls) {
    private static final String SYSTEM = "hone";
    private static final Duration CLOSING_TIME = Duration.ofSeconds(2);

    /** Without keys, the address must be loopback, and the user's own are taken. */
    public ClusterEndpoint(InetSocketAddress address, Optional<Tls> tls) {
        this(address, Tls.forAddress(tls, address));
    }

    public <T> ActorSystem<T> start(Behavior<T> root) {
        Addresses.requireFree(address);
        Config settings = ConfigFactory.parseMap(Map.of(
                        "pekko.remote.artery.canonical.hostname", Addresses.host(address),
                        "pekko.remote.artery.canonical.port", address.getPort()))
                .withFallback(ConfigFactory.parseResources(ClusterEndpoint.class, "cluster.conf"))
                .withFallback(Actors.settings());
        ActorSystemSetup setup = ActorSystemSetup.create(BootstrapSetup.create(settings));
        ActorSystem<T> system =
                ActorSystem.create(root, SYSTEM, setup.withSetup(SSLEngineProviderSetup.create(_ -> tls)));
        system.systemActorOf(shutdownDeadline(system), "shutdown-deadline", Props.empty());
        return system;
    }

    /**
     * Once the root actor has stopped, Pekko waits without limit for its connections to close, and a TLS stream
     * sometimes never does. Stopping the actor that waits lets the system end, and close them all.
     */
    private static Behavior<Void> shutdownDeadline(ActorSystem<?> system) {
        Runnable abort = () -> Adapter.toClassic(system)
                .actorSelection("/system/remoting-terminator")
                .tell(PoisonPill.getInstance(), ActorRef.noSender());
        return Behaviors.setup(context -> {
            context.watch(system);
            return Behaviors.receive(Void.class)
                    .onSignal(Terminated.class, _ -> {
                        system.scheduler().scheduleOnce(CLOSING_TIME, abort, system.executionContext());
                        return Behaviors.stopped();
                    })
                    .build();
        });
    }

    static Address member(InetSocketAddress address) {
        return new Address("pekko", SYSTEM, Addresses.host(address), address.getPort());
    }
}
