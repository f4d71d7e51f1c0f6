package dev.hone.tuner.coordinator;

import dev.hone.model.Host;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.Worker;
import dev.hone.node.WorkerDevice;
import dev.hone.node.WorkerEvent;
import dev.hone.node.WorkerMessage;
import dev.hone.node.WorkerRequest;
import dev.hone.node.cluster.Gateway;
import dev.hone.tuner.tuning.RunConfig;
import dev.hone.tuner.tuning.Summary;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** The actor around a {@link ClusterState}. It emits code and writes to the database, so it has a thread that may block. */
public final class Coordinator {
    private static final Duration TICK = Duration.ofMillis(250);

    /** How long workers get to hear that the run is over. One that does not finds out from the silence. */
    private static final long DISMISSAL_SECONDS = 2;

    /** A device of a run that nobody else can join, so that its failure is the run's. */
    private record SoleDevice(WorkerDevice device, CompletableFuture<?> run) implements WorkerDevice {
        @Override
        public Host open(String target) {
            return device.open(target);
        }

        @Override
        public void perform(Job job, Consumer<Report> reports) {
            try {
                device.perform(job, reports);
            } catch (CancellationException cancelled) {
                throw cancelled;
            } catch (RuntimeException | Error error) {
                run.completeExceptionally(error);
                throw error;
            }
        }
    }

    private final ClusterState<ActorRef<WorkerRequest>> cluster;
    private final LongSupplier clock;
    private final CompletableFuture<Summary> summary = new CompletableFuture<>();
    private final CompletableFuture<Boolean> allGone = new CompletableFuture<>();
    private boolean unsaved;

    private Coordinator(ClusterState<ActorRef<WorkerRequest>> cluster, LongSupplier clock) {
        this.cluster = cluster;
        this.clock = clock;
    }

    /**
     * Does a whole run.
     *
     * @param local a worker in this process for each, by its name
     * @param clock gives the nanoseconds since the run began
     */
    public static Summary run(
            RunConfig config,
            AdmissionPolicy policy,
            Map<String, WorkerDevice> local,
            ActorRuntime runtime,
            LongSupplier clock,
            Observer observer) {
        Coordinator coordinator = new Coordinator(new ClusterState<>(config, policy, ActorRef::tell, observer), clock);
        runtime.spawn(Behaviors.setup(context -> {
            ActorRef<WorkerEvent> actor =
                    context.spawn(coordinator.behavior(), "coordinator", DispatcherSelector.blocking());
            local.forEach((name, device) -> context.spawnAnonymous(
                    localWorker(name, policy.open() ? device : new SoleDevice(device, coordinator.summary), actor)));
            if (runtime.isOpen()) {
                context.spawn(Gateway.create(actor), "gateway");
            }
            return Behaviors.empty();
        }));
        try {
            return ActorRuntime.await(coordinator.summary);
        } finally {
            coordinator
                    .allGone
                    .completeOnTimeout(false, runtime.isOpen() ? DISMISSAL_SECONDS : 0, TimeUnit.SECONDS)
                    .join();
        }
    }

    private static Behavior<WorkerRequest> localWorker(
            String name, WorkerDevice device, ActorRef<WorkerEvent> coordinator) {
        return Behaviors.setup(own -> {
            ActorRef<WorkerRequest> self = own.getSelf();
            coordinator.tell(new WorkerEvent.Arrived(self, name));
            return Worker.create(device, message -> coordinator.tell(new WorkerEvent.Received(self, message)));
        });
    }

    private Behavior<WorkerEvent> behavior() {
        return Behaviors.withTimers(timers -> {
            timers.startTimerWithFixedDelay(new WorkerEvent.Tick(), TICK);
            return Behaviors.receive((context, event) -> {
                try {
                    receive(context, event);
                    if (cluster.isOver()) {
                        cluster.tick(clock.getAsLong());
                        summary.complete(cluster.conclude());
                    }
                } catch (RuntimeException | Error error) {
                    summary.completeExceptionally(error);
                }
                return summary.isDone() ? awaitDeparture(cluster.dismissAll()) : Behaviors.same();
            });
        });
    }

    private void receive(ActorContext<WorkerEvent> context, WorkerEvent event) {
        switch (event) {
            case WorkerEvent.Arrived(ActorRef<WorkerRequest> worker, String name) -> {
                context.watchWith(worker, new WorkerEvent.Terminated(worker));
                cluster.arrived(worker, name);
            }
            case WorkerEvent.Received(ActorRef<WorkerRequest> worker, WorkerMessage message) -> {
                cluster.said(worker, message, clock.getAsLong());
                if (!unsaved) {
                    unsaved = true;
                    context.getSelf().tell(new WorkerEvent.CaughtUp());
                }
            }
            case WorkerEvent.CaughtUp _ -> {
                unsaved = false;
                cluster.save();
            }
            case WorkerEvent.Terminated(ActorRef<WorkerRequest> worker) -> cluster.gone(worker, clock.getAsLong());
            case WorkerEvent.Refused(String name, String reason) -> cluster.turnedAway(name, reason);
            case WorkerEvent.Tick _ -> cluster.tick(clock.getAsLong());
        }
    }

    private Behavior<WorkerEvent> awaitDeparture(Set<ActorRef<WorkerRequest>> remaining) {
        if (remaining.isEmpty()) {
            allGone.complete(true);
        }
        return Behaviors.receiveMessage(event -> {
            switch (event) {
                case WorkerEvent.Terminated(ActorRef<WorkerRequest> worker) -> remaining.remove(worker);
                case WorkerEvent.Arrived arrived -> arrived.worker().tell(new WorkerRequest.Dismiss());
                case WorkerEvent.Received _, WorkerEvent.Refused _, WorkerEvent.Tick _, WorkerEvent.CaughtUp _ -> {}
            }
            return awaitDeparture(remaining);
        });
    }
}
