package dev.hone.tuner.campaign;

import dev.hone.model.Report;
import dev.hone.node.Worker;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** The actor that leases a campaign's jobs to idle workers. It writes to the database, so it needs a thread that may block. */
final class Coordinator {
    private final Campaign campaign;
    private final LongSupplier clock;
    private final Consumer<Campaign.Progress> progress;
    private final CompletableFuture<Summary> summary;
    private final Queue<ActorRef<Worker.Lease>> idle = new ArrayDeque<>();

    Coordinator(
            Campaign campaign,
            LongSupplier clock,
            Consumer<Campaign.Progress> progress,
            CompletableFuture<Summary> summary) {
        this.campaign = campaign;
        this.clock = clock;
        this.progress = progress;
        this.summary = summary;
    }

    Behavior<Worker.Message> behavior() {
        return Behaviors.receiveMessage(message -> {
            try {
                receive(message);
            } catch (RuntimeException | StackOverflowError | OutOfMemoryError error) {
                summary.completeExceptionally(error);
            }
            return summary.isDone() ? Behaviors.stopped() : Behaviors.same();
        });
    }

    private void receive(Worker.Message message) {
        switch (message) {
            case Worker.Idle(ActorRef<Worker.Lease> worker) -> idle.add(worker);
            case Worker.Reported(long lease, Report report) -> campaign.accept(lease, report);
            case Worker.Done(long lease) -> campaign.release(lease);
            case Worker.Broke(RuntimeException cause) -> throw cause;
        }
        while (!idle.isEmpty()) {
            Optional<Worker.Lease> lease = campaign.lease(clock.getAsLong());
            if (lease.isEmpty()) {
                break;
            }
            idle.remove().tell(lease.get());
        }
        progress.accept(campaign.progress(clock.getAsLong()));
        if (campaign.isDone()) {
            summary.complete(campaign.summary());
        }
    }
}
