package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.tensor.lowering.Operand.Computed;
import java.util.List;

/** Whether the statements lowered so far have returned from their function, and with what. */
sealed interface Exit {
    Exit NEVER = new Never();

    record Never() implements Exit {}

    record Always(List<Computed> results) implements Exit {}

    /** The results mean something only where the scalar bool {@code returned} is true. */
    record Maybe(Computed returned, List<Computed> results) implements Exit {
        /** From a flag followed by the results. */
        static Maybe of(List<Computed> slots) {
            return new Maybe(slots.getFirst(), slots.subList(1, slots.size()));
        }
    }
}
