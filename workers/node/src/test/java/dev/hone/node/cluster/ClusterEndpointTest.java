package dev.hone.node.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.pekko.actor.InternalActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterEndpointTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    /** A stream stalls only in a rare race, so the test suspends them all. */
    @Test
    void endsAndFreesItsPortThoughItsStreamsStall(@TempDir Path keys) {
        InetAddress host = InetAddress.getLoopbackAddress();
        ActorSystem<Void> system =
                new ClusterEndpoint(new InetSocketAddress(host, 0), LoopbackKeys.load(keys)).start(Behaviors.empty());
        InternalActorRef streams = (InternalActorRef) Adapter.toClassic(system)
                .actorSelection("/system/Materializers")
                .resolveOne(PATIENCE)
                .toCompletableFuture()
                .join();
        streams.suspend();

        system.terminate();

        assertThat(system.getWhenTerminated()).succeedsWithin(PATIENCE);
        Addresses.requireFree(
                new InetSocketAddress(host, system.address().getPort().orElseThrow()));
    }
}
