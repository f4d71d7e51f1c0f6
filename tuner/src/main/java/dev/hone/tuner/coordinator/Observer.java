package dev.hone.tuner.coordinator;

/** Is shown what a run is doing. */
public interface Observer {
    Observer NONE = new Observer() {};

    /** How far a run has come, from 0 to 1, and how many of its workers hold a lease. */
    record Progress(double fraction, String activity, int busy, int workers) {}

    default void show(Progress progress) {}

    /** One line about a worker, the wait for one, or the budget. */
    default void note(String event) {}
}
