package dev.hone.tuner.kernel;

import dev.hone.model.Problem;
import java.util.Map;
import java.util.Optional;

/** How one kernel's candidates are checked: on which inputs, against what, and how closely. */
record Checking(Map<String, InputSource> buffers, Optional<ReferenceFunction> reference, Problem.Tolerance tolerance) {
    static final Checking DEFAULT = new Checking(Map.of(), Optional.empty(), new Problem.Tolerance.Derived(0));
}
