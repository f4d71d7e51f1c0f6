package dev.hone.node.cluster;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.hone.node.Actors;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Optional;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.BootstrapSetup;
import org.apache.pekko.actor.setup.ActorSystemSetup;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.remote.artery.tcp.SSLEngineProviderSetup;

/** Where a member of a cluster listens, and with which keys. Port 0 is any free one. */
public record Node(InetSocketAddress address, Optional<Tls> tls) {
    private static final String SYSTEM = "hone";

    public Node {
        Tls.require(tls, address);
    }

    public <T> ActorSystem<T> start(Behavior<T> root) {
        Addresses.requireFree(address);
        Config settings = ConfigFactory.parseMap(Map.of(
                        "pekko.remote.artery.canonical.hostname", Addresses.host(address),
                        "pekko.remote.artery.canonical.port", address.getPort(),
                        "pekko.remote.artery.transport", tls.isPresent() ? "tls-tcp" : "tcp"))
                .withFallback(ConfigFactory.parseResources(Node.class, "cluster.conf"))
                .withFallback(Actors.settings());
        ActorSystemSetup setup = ActorSystemSetup.create(BootstrapSetup.create(settings));
        return ActorSystem.create(
                root,
                SYSTEM,
                tls.map(keys -> setup.withSetup(SSLEngineProviderSetup.create(_ -> keys)))
                        .orElse(setup));
    }

    static Address member(InetSocketAddress address) {
        return new Address("pekko", SYSTEM, Addresses.host(address), address.getPort());
    }
}
