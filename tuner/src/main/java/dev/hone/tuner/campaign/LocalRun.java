package dev.hone.tuner.campaign;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.typesafe.config.ConfigFactory;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.Worker;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** Runs a campaign with a coordinator and one worker in this process. */
public final class LocalRun {
    private static final String ACTOR_SETTINGS = """
            pekko.daemonic = on
            pekko.log-dead-letters = off
            pekko.log-dead-letters-during-shutdown = off
            pekko.coordinated-shutdown.run-by-jvm-shutdown-hook = off
            """;

    private LocalRun() {}

    /** The clock gives the nanoseconds since the run began. */
    public static Summary run(
            Campaign campaign,
            BiConsumer<Job, Consumer<Report>> machine,
            LongSupplier clock,
            Consumer<Campaign.Progress> progress) {
        CompletableFuture<Summary> summary = new CompletableFuture<>();
        Behavior<Void> root = Behaviors.setup(context -> {
            ActorRef<Worker.Message> coordinator = context.spawn(
                    new Coordinator(campaign, clock, progress, summary).behavior(),
                    "coordinator",
                    DispatcherSelector.blocking());
            context.spawn(Worker.create(machine, coordinator), "worker");
            return Behaviors.empty();
        });
        ActorSystem<Void> system = ActorSystem.create(root, "hone", ConfigFactory.parseString(ACTOR_SETTINGS));
        try {
            return summary.join();
        } catch (CompletionException error) {
            Throwables.throwIfUnchecked(requireNonNull(error.getCause()));
            throw error;
        } finally {
            system.terminate();
        }
    }
}
