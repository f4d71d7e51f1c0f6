package dev.hone.model;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Work for a worker. */
public sealed interface Job extends Serializable {
    /** The longest that any one run may take, the reference's included. */
    Duration timeout();

    /** Compile, check and time each candidate, beside the best so far. */
    record Measure(Problem problem, List<Candidate> candidates, Optional<Partner> best, Duration time, Duration timeout)
            implements Job {}

    /** Check the finalists on further inputs, and time those that pass against each other. */
    record Compare(Problem problem, List<Candidate> finalists, Duration time, Duration timeout) implements Job {}

    /** Link a library, load it and check every variant through its public function. */
    record Link(Library library, Duration timeout) implements Job {}

    record Partner(Candidate candidate, double score) {}
}
