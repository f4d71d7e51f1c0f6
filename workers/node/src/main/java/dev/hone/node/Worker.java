package dev.hone.node;

import dev.hone.model.Job;
import dev.hone.model.Report;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** The actor that asks a coordinator for work, does it off the actor threads, and passes on each report. */
public final class Worker {
    /** A job that the worker holds until it says that it is done. */
    public record Lease(long id, Job job) {}

    /** What a worker tells its coordinator. */
    public sealed interface Message {}

    /** The worker has nothing to do. */
    public record Idle(ActorRef<Lease> worker) implements Message {}

    public record Reported(long lease, Report report) implements Message {}

    public record Done(long lease) implements Message {}

    /** The worker's machine cannot go on. */
    public record Broke(RuntimeException cause) implements Message {}

    private Worker() {}

    /** {@code machine} does a job, and passes each report to the consumer. */
    public static Behavior<Lease> create(BiConsumer<Job, Consumer<Report>> machine, ActorRef<Message> coordinator) {
        return Behaviors.setup(context -> {
            ActorRef<Lease> self = context.getSelf();
            Executor thread = context.getSystem().dispatchers().lookup(DispatcherSelector.blocking());
            coordinator.tell(new Idle(self));
            return Behaviors.receiveMessage(lease -> {
                thread.execute(() -> {
                    try {
                        machine.accept(lease.job, report -> coordinator.tell(new Reported(lease.id, report)));
                        coordinator.tell(new Done(lease.id));
                        coordinator.tell(new Idle(self));
                    } catch (RuntimeException error) {
                        coordinator.tell(new Broke(error));
                    }
                });
                return Behaviors.same();
            });
        });
    }
}
