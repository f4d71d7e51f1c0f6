package dev.hone.tuner.coordinator;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import dev.hone.node.Actors;
import dev.hone.node.cluster.ClusterEndpoint;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.slf4j.LoggerFactory;

/** The actor system of one run. It takes a second to start, which it does beside the reading of the kernels. */
public final class ActorRuntime implements AutoCloseable {
    private final boolean open;
    private final CompletableFuture<ActorSystem<Behavior<Void>>> system;

    /** Without an endpoint, where other workers can join, it has no remoting. */
    public ActorRuntime(Optional<ClusterEndpoint> endpoint) {
        open = endpoint.isPresent();
        // SLF4J complains if two threads are the first to log.
        LoggerFactory.getILoggerFactory();
        system = CompletableFuture.supplyAsync(
                () -> {
                    Behavior<Behavior<Void>> root = Behaviors.receive((context, cast) -> {
                        context.spawnAnonymous(cast);
                        return Behaviors.same();
                    });
                    return endpoint.map(own -> own.start(root))
                            .orElseGet(() -> ActorSystem.create(root, "hone", Actors.settings()));
                },
                Thread.ofPlatform().daemon()::start);
    }

    boolean isOpen() {
        return open;
    }

    void spawn(Behavior<Void> cast) {
        await(system).tell(cast);
    }

    /** Throws what the future failed with. */
    static <T> T await(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException error) {
            Throwables.throwIfUnchecked(requireNonNull(error.getCause()));
            throw error;
        }
    }

    /** An open runtime is waited for, so that its port is free again. */
    @Override
    public void close() {
        CompletableFuture<?> ended = system.thenCompose(started -> {
            started.terminate();
            return started.getWhenTerminated();
        });
        if (open) {
            ended.exceptionally(_ -> null).join();
        }
    }
}
