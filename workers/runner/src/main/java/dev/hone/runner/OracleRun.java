package dev.hone.runner;

import dev.hone.model.Elements;
import java.util.List;
import java.util.Optional;

/** Runs an oracle on a fixture's inputs. */
sealed interface OracleRun permits ReferenceRun, BaselineRun {
    /** Whether what an input holds reaches the oracle. */
    boolean takes(int input);

    /** Runs on what the inputs now hold, and says why that gave no result, if it did not. */
    Optional<String> run(List<Elements> inputs);

    /** How long the last run of code in the kernel's own precision took. */
    long nanos();

    /** The outputs of the last run, until the next. */
    List<Tolerances> outputs();

    /** Gives the inputs with each float moved up or down by some units in its last place. The opposite probe moves it the other way. */
    interface Disturbance {
        List<Elements> inputs(int probe, long lastPlaces);
    }

    /** Finds how far rounding can move those outputs. */
    void probe(List<Tolerances> outputs, Optional<Disturbance> disturbance);

    /** Tells the user that no inputs gave a result. */
    String explain(String fault);
}
