package dev.hone.node;

import dev.hone.model.Job;

/** What a worker is told. */
public sealed interface WorkerRequest extends Message {
    /** Asks what the worker can offer for a {@code --target}. */
    record Invite(String target) implements WorkerRequest {}

    /** The offer is taken, and the run knows its device by this name. */
    record Accept(String device) implements WorkerRequest {}

    /** This run has no work for the worker. */
    record Refuse(String reason) implements WorkerRequest {}

    /** A job that the worker holds until it says that it is done. */
    record Lease(long id, Job job) implements WorkerRequest {}

    /** Another worker has done the job, so this one stops after its current trial. */
    record Cancel(long lease) implements WorkerRequest {}

    /** From the worker's own host: stop after the current trial, and leave. */
    record Drain() implements WorkerRequest {}

    /** The run is over, or has all that a leaving worker owed it. */
    record Dismiss() implements WorkerRequest {}
}
