package dev.hone.tuner.kernel;

import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/** How one kernel's candidates are checked: on which inputs, against what, and how closely. */
record Checking(
        Map<String, InputSource> buffers,
        Optional<ReferenceFunction> reference,
        OptionalDouble rtol,
        OptionalDouble atol) {
    static final Checking DEFAULT =
            new Checking(Map.of(), Optional.empty(), OptionalDouble.empty(), OptionalDouble.empty());

    Checking withBuffers(Map<String, InputSource> others) {
        return new Checking(others, reference, rtol, atol);
    }
}
