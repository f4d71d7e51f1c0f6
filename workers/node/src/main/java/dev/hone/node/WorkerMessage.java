package dev.hone.node;

import dev.hone.model.Host;
import dev.hone.model.Report;

/** What a worker tells its coordinator. */
public sealed interface WorkerMessage extends Message {
    /** Answers an invitation, and asks for the first lease. */
    record Offer(Host host) implements WorkerMessage {}

    record Reported(long lease, Report report) implements WorkerMessage {}

    /** Sent at the start of a lease and then each second, which tells a slow worker from a dead one. */
    record Working(long lease) implements WorkerMessage {}

    /** Hands back whatever of the job is not reported, and asks for the next lease. */
    record Done(long lease) implements WorkerMessage {}

    /** The worker wants no further lease. */
    record Leaving() implements WorkerMessage {}

    /** The worker cannot serve this run, or cannot go on. The fault is its machine's, and no candidate's. */
    record Unable(String reason) implements WorkerMessage {}
}
