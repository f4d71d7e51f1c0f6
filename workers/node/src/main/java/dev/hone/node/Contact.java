package dev.hone.node;

import org.apache.pekko.actor.typed.ActorRef;

/** What a coordinator hears of its workers, whether they are in its process or across a network. */
public sealed interface Contact {
    record Arrived(ActorRef<Order> worker, String name) implements Contact {}

    record Said(ActorRef<Order> worker, Notice notice) implements Contact {}

    /** The worker's actor has ended. If it returns, it arrives as another. */
    record Gone(ActorRef<Order> worker) implements Contact {}

    /** A worker that cannot even be spoken to. */
    record TurnedAway(String name, String reason) implements Contact {}

    /** Time has passed. */
    record Tick() implements Contact {}

    /** The coordinator's note to itself that it has read all that came before. */
    record CaughtUp() implements Contact {}
}
