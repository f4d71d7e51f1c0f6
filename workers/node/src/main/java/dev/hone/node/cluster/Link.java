package dev.hone.node.cluster;

import dev.hone.node.Message;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.delivery.ConsumerController;
import org.apache.pekko.actor.typed.delivery.ProducerController;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;

/**
 * One end of the line between a coordinator and a worker. Messages of any size arrive whole, once and in order, even
 * if the connection is remade. The actor stops when the other end does, or falls silent.
 */
final class Link {
    /** Counted in beats, so that the time for which this process itself was suspended is left out. */
    static final int SILENT_BEATS = 6;

    /** Before the first sign of the other end, the cluster has to take in the worker. */
    private static final int FIRST_BEATS = 20;

    private static final Duration BEAT = Duration.ofSeconds(1);

    sealed interface Command {}

    record Send(Message message) implements Command {}

    /** Each end's sign of life, which also tells the other where to send. */
    record Heartbeat(ActorRef<Command> link, ActorRef<ConsumerController.Command<Message>> inbox)
            implements Command, Message {}

    /** Answers a {@link Gateway.Hello} of another protocol. Like that, it never changes. */
    record Mismatch(String reason) implements Command, Message {}

    /** The other end has stopped, or a controller of this one has. */
    record Disconnect() implements Command, Message {}

    private record Ready(ProducerController.RequestNext<Message> request) implements Command {}

    private record Arrival(ConsumerController.Delivery<Message> delivery) implements Command {}

    private record Tick() implements Command {}

    private final ActorRef<Command> self;
    private final Consumer<Message> receiver;
    private final ActorRef<ProducerController.Command<Message>> outbox;
    private final ActorRef<ConsumerController.Command<Message>> inbox;
    private final Queue<Message> unsent = new ArrayDeque<>();
    private @Nullable ActorRef<Command> peer;
    private @Nullable ActorRef<Message> next;
    private boolean connected;
    private int beatsLeft = FIRST_BEATS;

    @SuppressWarnings("unchecked") // A class object cannot carry the type's parameter.
    private Link(ActorContext<Command> context, Optional<ActorRef<Command>> peer, Consumer<Message> receiver) {
        self = context.getSelf();
        this.peer = peer.orElse(null);
        this.receiver = receiver;
        outbox = context.spawn(ProducerController.create(Message.class, "link", Optional.empty()), "outbox");
        inbox = context.spawn(ConsumerController.create(), "inbox");
        context.watchWith(outbox, new Disconnect());
        context.watchWith(inbox, new Disconnect());
        outbox.tell(new ProducerController.Start<>(
                context.messageAdapter(ProducerController.requestNextClass(), Ready::new)));
        inbox.tell(new ConsumerController.Start<>(
                context.messageAdapter(ConsumerController.deliveryClass(), Arrival::new)));
    }

    /** The end that knows the other speaks first. */
    static Behavior<Command> create(Optional<ActorRef<Command>> peer, Consumer<Message> receiver) {
        return Behaviors.withTimers(timers -> Behaviors.setup(context -> {
            timers.startTimerWithFixedDelay(new Tick(), BEAT);
            Link link = new Link(context, peer, receiver);
            link.beat();
            return Behaviors.receive(Command.class)
                    .onAnyMessage(link::receive)
                    .onSignal(PostStop.class, _ -> {
                        link.tell(new Disconnect());
                        return Behaviors.same();
                    })
                    .build();
        }));
    }

    private Behavior<Command> receive(Command command) {
        switch (command) {
            case Send(Message message) -> unsent.add(message);
            case Ready(ProducerController.RequestNext<Message> request) -> next = request.sendNextTo();
            case Arrival(ConsumerController.Delivery<Message> delivery) -> {
                receiver.accept(delivery.message());
                delivery.confirmTo().tell(ConsumerController.confirmed());
            }
            case Heartbeat beat -> hear(beat);
            case Mismatch mismatch -> {
                beatsLeft = SILENT_BEATS;
                receiver.accept(mismatch);
            }
            case Tick _ -> {
                beatsLeft--;
                beat();
            }
            case Disconnect _ -> beatsLeft = -1;
        }
        if (next != null && !unsent.isEmpty()) {
            next.tell(unsent.remove());
            next = null;
        }
        return beatsLeft < 0 ? Behaviors.stopped() : Behaviors.same();
    }

    private void hear(Heartbeat beat) {
        beatsLeft = SILENT_BEATS;
        if (!connected) {
            connected = true;
            peer = beat.link();
            outbox.tell(new ProducerController.RegisterConsumer<>(beat.inbox()));
            beat();
        }
    }

    private void beat() {
        tell(new Heartbeat(self, inbox));
    }

    private void tell(Command command) {
        if (peer != null) {
            peer.tell(command);
        }
    }
}
