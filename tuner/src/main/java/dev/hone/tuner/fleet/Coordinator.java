package dev.hone.tuner.fleet;

import dev.hone.node.Contact;
import dev.hone.node.Notice;
import dev.hone.node.Order;
import dev.hone.node.Station;
import dev.hone.node.Worker;
import dev.hone.node.cluster.Gateway;
import dev.hone.tuner.campaign.Brief;
import dev.hone.tuner.campaign.Summary;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** The actor around a {@link Fleet}. It emits code and writes to the database, so it has a thread that may block. */
public final class Coordinator {
    private static final Duration TICK = Duration.ofMillis(250);

    /** How long workers get to hear that the run is over. One that does not finds out from the silence. */
    private static final long FAREWELL_SECONDS = 2;

    private final Fleet<ActorRef<Order>> fleet;
    private final LongSupplier clock;
    private final CompletableFuture<Summary> summary = new CompletableFuture<>();
    private final CompletableFuture<Boolean> deserted = new CompletableFuture<>();
    private boolean unsaved;

    private Coordinator(Fleet<ActorRef<Order>> fleet, LongSupplier clock) {
        this.fleet = fleet;
        this.clock = clock;
    }

    /**
     * Does a whole run.
     *
     * @param local a worker in this process for each, by its name
     * @param clock gives the nanoseconds since the run began
     */
    public static Summary run(
            Brief brief, Terms terms, Map<String, Station> local, Stage stage, LongSupplier clock, Observer observer) {
        Coordinator coordinator = new Coordinator(new Fleet<>(brief, terms, ActorRef::tell, observer), clock);
        stage.spawn(Behaviors.setup(context -> {
            ActorRef<Contact> actor =
                    context.spawn(coordinator.behavior(), "coordinator", DispatcherSelector.blocking());
            local.forEach((name, station) -> employ(
                    context, name, terms.open() ? station : new SoleStation(station, coordinator.summary), actor));
            if (stage.isOpen()) {
                context.spawn(Gateway.create(actor), "gateway");
            }
            return Behaviors.empty();
        }));
        try {
            return Stage.await(coordinator.summary);
        } finally {
            coordinator
                    .deserted
                    .completeOnTimeout(false, stage.isOpen() ? FAREWELL_SECONDS : 0, TimeUnit.SECONDS)
                    .join();
        }
    }

    private static void employ(
            ActorContext<Void> context, String name, Station station, ActorRef<Contact> coordinator) {
        context.spawnAnonymous(Behaviors.<Order>setup(own -> {
            ActorRef<Order> self = own.getSelf();
            coordinator.tell(new Contact.Arrived(self, name));
            return Worker.create(station, notice -> coordinator.tell(new Contact.Said(self, notice)));
        }));
    }

    private Behavior<Contact> behavior() {
        return Behaviors.withTimers(timers -> {
            timers.startTimerWithFixedDelay(new Contact.Tick(), TICK);
            return Behaviors.receive((context, contact) -> {
                try {
                    receive(context, contact);
                    if (fleet.isOver()) {
                        fleet.tick(clock.getAsLong());
                        summary.complete(fleet.conclude());
                    }
                } catch (RuntimeException | Error error) {
                    summary.completeExceptionally(error);
                }
                return summary.isDone() ? farewell(fleet.disband()) : Behaviors.same();
            });
        });
    }

    private void receive(ActorContext<Contact> context, Contact contact) {
        switch (contact) {
            case Contact.Arrived(ActorRef<Order> worker, String name) -> {
                context.watchWith(worker, new Contact.Gone(worker));
                fleet.arrived(worker, name);
            }
            case Contact.Said(ActorRef<Order> worker, Notice notice) -> {
                fleet.said(worker, notice, clock.getAsLong());
                if (!unsaved) {
                    unsaved = true;
                    context.getSelf().tell(new Contact.CaughtUp());
                }
            }
            case Contact.CaughtUp _ -> {
                unsaved = false;
                fleet.save();
            }
            case Contact.Gone(ActorRef<Order> worker) -> fleet.gone(worker, clock.getAsLong());
            case Contact.TurnedAway(String name, String reason) -> fleet.turnedAway(name, reason);
            case Contact.Tick _ -> fleet.tick(clock.getAsLong());
        }
    }

    private Behavior<Contact> farewell(Set<ActorRef<Order>> staying) {
        if (staying.isEmpty()) {
            deserted.complete(true);
        }
        return Behaviors.receiveMessage(contact -> {
            switch (contact) {
                case Contact.Gone(ActorRef<Order> worker) -> staying.remove(worker);
                case Contact.Arrived arrived -> arrived.worker().tell(new Order.Dismiss());
                case Contact.Said _, Contact.TurnedAway _, Contact.Tick _, Contact.CaughtUp _ -> {}
            }
            return farewell(staying);
        });
    }
}
