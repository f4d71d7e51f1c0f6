package dev.hone.node;

import org.apache.pekko.actor.typed.ActorRef;

/** What a coordinator hears of its workers, whether they are in its process or across a network. */
public sealed interface WorkerEvent {
    record Arrived(ActorRef<WorkerRequest> worker, String name) implements WorkerEvent {}

    record Received(ActorRef<WorkerRequest> worker, WorkerMessage message) implements WorkerEvent {}

    /** The worker's actor has ended. If it returns, it arrives as another. */
    record Terminated(ActorRef<WorkerRequest> worker) implements WorkerEvent {}

    /** A worker that cannot even be spoken to. */
    record Refused(String name, String reason) implements WorkerEvent {}

    /** Time has passed. */
    record Tick() implements WorkerEvent {}

    /** The coordinator's note to itself that it has read all that came before. */
    record CaughtUp() implements WorkerEvent {}
}
