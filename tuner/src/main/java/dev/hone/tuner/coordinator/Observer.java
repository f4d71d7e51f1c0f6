package dev.hone.tuner.coordinator;

/** Is shown what a run is doing. */
public interface Observer {
    Observer NONE = new Observer() {
        @Override
        public void show(Progress progress) {}

        @Override
        public void note(String event) {}
    };

    /** How far a run has come, from 0 to 1, and how many of its workers hold a lease. */
    record Progress(double fraction, String activity, int busy, int workers) {}

    void show(Progress progress);

    /** One line about a worker, or about the wait for one. */
    void note(String event);
}
