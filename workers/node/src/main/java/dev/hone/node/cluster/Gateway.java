package dev.hone.node.cluster;

import dev.hone.model.Job;
import dev.hone.model.Problem;
import dev.hone.node.Message;
import dev.hone.node.WorkerEvent;
import dev.hone.node.WorkerMessage;
import dev.hone.node.WorkerRequest;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.receptionist.Receptionist;
import org.apache.pekko.actor.typed.receptionist.ServiceKey;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Down;
import org.apache.pekko.cluster.typed.Join;
import org.apache.pekko.cluster.typed.Subscribe;

/** The coordinator's side of a cluster: its seed, which greets each worker and downs those that are out of reach. */
public final class Gateway {
    static final ServiceKey<Hello> KEY = ServiceKey.create(Hello.class, "coordinator");

    /** Results of two checkers cannot be ranked together, so that version counts as the protocol's. */
    static final String VERSION = Message.PROTOCOL + "." + Problem.CHECKER_VERSION;

    public sealed interface Command {}

    /** A worker repeats this until it is answered. It never changes, so that any two releases can tell that they differ. */
    record Hello(String version, String name, ActorRef<Link.Command> link) implements Command, Message {}

    private record Unreachable(Address address) implements Command {}

    private record Closed(ActorRef<Link.Command> link) implements Command {}

    private final ActorContext<Command> context;
    private final ActorRef<WorkerEvent> coordinator;
    private final Cluster cluster;

    /** By the worker's end of the link. */
    private final Map<ActorRef<Link.Command>, ActorRef<WorkerRequest>> proxies = new HashMap<>();

    private Gateway(ActorContext<Command> context, ActorRef<WorkerEvent> coordinator) {
        this.context = context;
        this.coordinator = coordinator;
        cluster = Cluster.get(context.getSystem());
        cluster.manager().tell(Join.create(cluster.selfMember().address()));
        cluster.subscriptions()
                .tell(Subscribe.create(
                        context.messageAdapter(
                                ClusterEvent.UnreachableMember.class,
                                event -> new Unreachable(event.member().address())),
                        ClusterEvent.UnreachableMember.class));
        context.getSystem()
                .receptionist()
                .tell(Receptionist.register(KEY, context.getSelf().narrow()));
    }

    public static Behavior<Command> create(ActorRef<WorkerEvent> coordinator) {
        return Behaviors.setup(context -> Behaviors.receiveMessage(new Gateway(context, coordinator)::receive));
    }

    private Behavior<Command> receive(Command command) {
        switch (command) {
            case Hello hello -> greet(hello);
            case Unreachable(Address address) -> {
                down(address);
                proxies.forEach((link, proxy) -> {
                    if (link.path().address().equals(address)) {
                        context.stop(proxy);
                    }
                });
            }
            case Closed(ActorRef<Link.Command> link) -> {
                proxies.remove(link);
                // A worker with a fixed port may be back already, and the cluster has then dropped its last life.
                if (proxies.keySet().stream()
                        .noneMatch(other ->
                                other.path().address().equals(link.path().address()))) {
                    down(link.path().address());
                }
            }
        }
        return Behaviors.same();
    }

    private void down(Address address) {
        if (!address.equals(cluster.selfMember().address())) {
            cluster.manager().tell(new Down(address));
        }
    }

    private void greet(Hello hello) {
        if (!VERSION.equals(hello.version())) {
            String reason = "the worker speaks protocol %s and the coordinator %s; run the same release of Hone on both"
                    .formatted(hello.version(), VERSION);
            hello.link().tell(new Link.Mismatch(reason));
            coordinator.tell(new WorkerEvent.Refused(hello.name(), reason));
        } else if (!proxies.containsKey(hello.link())) {
            ActorRef<WorkerRequest> proxy = context.spawnAnonymous(proxy(hello));
            proxies.put(hello.link(), proxy);
            context.watchWith(proxy, new Closed(hello.link()));
        }
    }

    /** To the coordinator it is the worker. It ends with its link. */
    private Behavior<WorkerRequest> proxy(Hello hello) {
        return Behaviors.setup(own -> {
            ActorRef<WorkerRequest> self = own.getSelf();
            coordinator.tell(new WorkerEvent.Arrived(self, hello.name()));
            ActorRef<Link.Command> link = own.spawn(
                    Link.create(Optional.of(hello.link()), message -> {
                        if (message instanceof WorkerMessage said) {
                            coordinator.tell(new WorkerEvent.Received(self, said));
                        }
                    }),
                    "link");
            own.watch(link);
            LeaseDeduplication deduplication = new LeaseDeduplication();
            return Behaviors.receive(WorkerRequest.class)
                    .onAnyMessage(request -> {
                        if (request instanceof WorkerRequest.Lease(long _, Job job)
                                && LeaseDeduplication.bytes(job) > LeaseDeduplication.MAX_BYTES) {
                            coordinator.tell(
                                    new WorkerEvent.Received(
                                            self,
                                            new WorkerMessage.Unable(
                                                    "a job's input files come to over 1 GiB, which is the most that can be sent")));
                        } else {
                            link.tell(new Link.Send(deduplication.shorten(request)));
                        }
                        return Behaviors.same();
                    })
                    .onSignal(Terminated.class, _ -> Behaviors.stopped())
                    .build();
        });
    }
}
