package dev.hone.node.cluster;

import dev.hone.node.Message;
import dev.hone.node.Worker;
import dev.hone.node.WorkerDevice;
import dev.hone.node.WorkerRequest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.receptionist.Receptionist;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.JoinSeedNodes;
import org.apache.pekko.cluster.typed.Subscribe;

/** A worker's life in one coordinator's cluster. It is the root actor, so its end takes the actor system with it. */
final class Membership {
    private static final Duration HELLO_INTERVAL = Duration.ofSeconds(1);

    private enum Phase {
        GREETING,
        /** The coordinator is of another release. */
        REFUSED,
        INVITED
    }

    sealed interface Command {}

    record Drain() implements Command {}

    private record Listed(Receptionist.Listing listing) implements Command {}

    private record SendHello() implements Command {}

    private record Received(Message message) implements Command {}

    private record Downed(Address address) implements Command {}

    private record Closed() implements Command {}

    private final Address coordinator;
    private final Address own;
    private final Gateway.Hello hello;
    private final DaemonLog log;
    private final ActorRef<WorkerRequest> worker;
    private final LeaseDeduplication deduplication = new LeaseDeduplication();
    private Optional<ActorRef<Gateway.Hello>> gateway = Optional.empty();
    private Phase phase = Phase.GREETING;

    private Membership(
            ActorContext<Command> context,
            Address coordinator,
            String version,
            String name,
            WorkerDevice device,
            DaemonLog log) {
        this.coordinator = coordinator;
        this.log = log;
        ActorRef<Command> self = context.getSelf();
        ActorRef<Link.Command> link =
                context.spawn(Link.create(Optional.empty(), message -> self.tell(new Received(message))), "link");
        context.watchWith(link, new Closed());
        hello = new Gateway.Hello(version, name, link);
        worker = context.spawn(
                Worker.create(device, message -> {
                    log.sent(message);
                    link.tell(new Link.Send(message));
                }),
                "worker");

        Cluster cluster = Cluster.get(context.getSystem());
        own = cluster.selfMember().address();
        cluster.manager().tell(new JoinSeedNodes(List.of(coordinator)));
        cluster.subscriptions()
                .tell(Subscribe.create(
                        context.messageAdapter(
                                ClusterEvent.MemberDowned.class,
                                event -> new Downed(event.member().address())),
                        ClusterEvent.MemberDowned.class));
        context.getSystem()
                .receptionist()
                .tell(Receptionist.subscribe(
                        Gateway.KEY, context.messageAdapter(Receptionist.Listing.class, Listed::new)));
    }

    static Behavior<Command> create(
            Address coordinator, String version, String name, WorkerDevice device, DaemonLog log) {
        return Behaviors.withTimers(timers -> Behaviors.setup(context -> {
            timers.startTimerWithFixedDelay(new SendHello(), HELLO_INTERVAL);
            return Behaviors.receiveMessage(new Membership(context, coordinator, version, name, device, log)::receive);
        }));
    }

    private Behavior<Command> receive(Command command) {
        switch (command) {
            case Listed(Receptionist.Listing listing) -> {
                gateway = listing.getAllServiceInstances(Gateway.KEY).stream()
                        .filter(found -> found.path().address().equals(coordinator))
                        .findAny();
                sendHello();
            }
            case SendHello _ -> sendHello();
            case Received(WorkerRequest request) -> {
                phase = Phase.INVITED;
                log.received(request);
                worker.tell(deduplication.restore(request));
                if (request instanceof WorkerRequest.Dismiss) {
                    return Behaviors.stopped();
                }
            }
            case Received(Link.Mismatch(String reason)) -> {
                phase = Phase.REFUSED;
                log.state("refused: " + reason);
            }
            case Received _ -> {}
            case Drain _ -> {
                if (phase != Phase.INVITED) {
                    return Behaviors.stopped();
                }
                worker.tell(new WorkerRequest.Drain());
            }
            case Downed(Address address) -> {
                return address.equals(own) || address.equals(coordinator) ? end() : Behaviors.same();
            }
            case Closed _ -> {
                return end();
            }
        }
        return Behaviors.same();
    }

    private void sendHello() {
        if (phase != Phase.INVITED) {
            gateway.ifPresent(found -> found.tell(hello));
        }
    }

    private Behavior<Command> end() {
        if (phase != Phase.GREETING) {
            log.event("lost the coordinator");
        } else {
            log.state(("%s accepts connections, but did not answer. Check that its --listen is exactly this "
                            + "address, and that it can reach this worker at %s")
                    .formatted(
                            coordinator.hostPort().replaceFirst(".*@", ""),
                            own.getHost().orElseThrow()));
        }
        return Behaviors.stopped();
    }
}
