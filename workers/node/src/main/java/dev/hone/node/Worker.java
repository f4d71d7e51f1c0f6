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

    private final Station station;
    private final Consumer<Notice> coordinator;
    private final ActorSystem<?> system;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());

    private volatile long cancelled;
    private volatile boolean draining;

    private Worker(Station station, Consumer<Notice> coordinator, ActorSystem<?> system) {
        this.station = station;
        this.coordinator = coordinator;
        this.system = system;
    }

    /** The consumer is called from several threads. */
    public static Behavior<Order> create(Station station, Consumer<Notice> coordinator) {
        return Behaviors.setup(context -> {
            Worker worker = new Worker(station, coordinator, context.getSystem());
            return Behaviors.receive(Order.class)
                    .onAnyMessage(worker::receive)
                    .onSignal(PostStop.class, _ -> {
                        worker.thread.shutdownNow();
                        return Behaviors.same();
                    })
                    .build();
        });
    }

    private Behavior<Order> receive(Order order) {
        switch (order) {
            case Order.Invite(String target) -> start(() -> new Notice.Offer(station.open(target)));
            case Order.Lease(long id, Job job) -> start(() -> perform(id, job));
            case Order.Cancel(long lease) -> cancelled = lease;
            case Order.Drain _ -> {
                // In this order, so that no lease is handed back only to be given again.
                coordinator.accept(new Notice.Leaving());
                draining = true;
            }
            case Order.Accept _, Order.Refuse _ -> {}
            case Order.Dismiss _ -> {
                return Behaviors.stopped();
            }
        }
        return Behaviors.same();
    }

    private void start(Supplier<Notice> work) {
        thread.execute(() -> {
            try {
                coordinator.accept(work.get());
            } catch (RuntimeException | Error error) {
                coordinator.accept(new Notice.Unable(
                        error instanceof HoneException ? String.valueOf(error.getMessage()) : error.toString()));
            }
        });
    }

    private Notice perform(long lease, Job job) {
        Cancellable pulse = system.scheduler()
                .scheduleWithFixedDelay(
                        Duration.ZERO,
                        PULSE,
                        () -> coordinator.accept(new Notice.Working(lease)),
                        system.executionContext());
        try {
            goOn(lease);
            station.perform(job, report -> {
                coordinator.accept(new Notice.Reported(lease, report));
                goOn(lease);
            });
        } catch (CancellationException _) {
            // The rest is handed back.
        } finally {
            pulse.cancel();
        }
        return new Notice.Done(lease);
    }

    private void goOn(long lease) {
        if (draining || cancelled == lease) {
            throw new CancellationException();
        }
    }
}
