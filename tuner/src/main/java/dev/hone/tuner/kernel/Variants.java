package dev.hone.tuner.kernel;

import dev.hone.model.Scalar;
import dev.hone.tuner.program.Program;
import java.util.Map;
import java.util.Optional;

/** The programs that tuned values make of one kernel at one shape. All have the default's signature. */
interface Variants {
    Program standard();

    Program with(Bindings bindings);

    /** The programs at one size of their range, where those are not simply the function's at that size. */
    default Optional<Variants> at(Bindings exact) {
        return Optional.empty();
    }

    /** The runtime scalars whose test values size a buffer, so that the programs serve no other value. */
    default Map<String, Scalar> pinned() {
        return Map.of();
    }
}
