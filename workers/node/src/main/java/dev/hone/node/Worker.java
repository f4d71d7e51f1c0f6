package dev.hone.node;

import dev.hone.model.HoneException;
import dev.hone.model.Job;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.pekko.actor.Cancellable;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** The actor that does a coordinator's jobs on a thread of its own, and passes on each report. */
public final class Worker {
    private static final Duration PULSE = Duration.ofSeconds(1);

    private final WorkerDevice device;
    private final Consumer<WorkerMessage> coordinator;
    private final ActorSystem<?> system;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());

    private volatile long cancelled;
    private volatile boolean draining;

    private Worker(WorkerDevice device, Consumer<WorkerMessage> coordinator, ActorSystem<?> system) {
        this.device = device;
        this.coordinator = coordinator;
        this.system = system;
    }

    /** The consumer is called from several threads. */
    public static Behavior<WorkerRequest> create(WorkerDevice device, Consumer<WorkerMessage> coordinator) {
        return Behaviors.setup(context -> {
            Worker worker = new Worker(device, coordinator, context.getSystem());
            return Behaviors.receive(WorkerRequest.class)
                    .onAnyMessage(worker::receive)
                    .onSignal(PostStop.class, _ -> {
                        worker.thread.shutdownNow();
                        return Behaviors.same();
                    })
                    .build();
        });
    }

    private Behavior<WorkerRequest> receive(WorkerRequest request) {
        switch (request) {
            case WorkerRequest.Invite(String target) -> start(() -> new WorkerMessage.Offer(device.open(target)));
            case WorkerRequest.Lease(long id, Job job) -> start(() -> perform(id, job));
            case WorkerRequest.Cancel(long lease) -> cancelled = lease;
            case WorkerRequest.Drain _ -> {
                // In this order, so that no lease is handed back only to be given again.
                coordinator.accept(new WorkerMessage.Leaving());
                draining = true;
            }
            case WorkerRequest.Accept _, WorkerRequest.Refuse _ -> {}
            case WorkerRequest.Dismiss _ -> {
                return Behaviors.stopped();
            }
        }
        return Behaviors.same();
    }

    private void start(Supplier<WorkerMessage> work) {
        thread.execute(() -> {
            try {
                coordinator.accept(work.get());
            } catch (RuntimeException | Error error) {
                coordinator.accept(new WorkerMessage.Unable(
                        error instanceof HoneException ? String.valueOf(error.getMessage()) : error.toString()));
            }
        });
    }

    private WorkerMessage perform(long lease, Job job) {
        Cancellable pulse = system.scheduler()
                .scheduleWithFixedDelay(
                        Duration.ZERO,
                        PULSE,
                        () -> coordinator.accept(new WorkerMessage.Working(lease)),
                        system.executionContext());
        try {
            goOn(lease);
            device.perform(job, report -> {
                coordinator.accept(new WorkerMessage.Reported(lease, report));
                goOn(lease);
            });
        } catch (CancellationException _) {
            // The rest is handed back.
        } finally {
            pulse.cancel();
        }
        return new WorkerMessage.Done(lease);
    }

    private void goOn(long lease) {
        if (draining || cancelled == lease) {
            throw new CancellationException();
        }
    }
}
