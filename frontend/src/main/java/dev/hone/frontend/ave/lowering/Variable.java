package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.source.Span;
import java.util.Optional;

/** What a name of a jit function is bound to. */
final class Variable {
    enum Kind {
        CONSTEXPR,
        /** A parameter or a loop's variable, which an assignment in its own block replaces, type and all. */
        GIVEN,
        LOCAL
    }

    final Kind kind;

    /** If a scalar or vector is ever assigned again, its terms are registers. */
    final AveValue value;

    /** How many blocks lie around the declaration. */
    final int depth;

    /** The first value, while that is a constant and surely still holds. */
    Optional<AveValue.Scalar> constant = Optional.empty();

    /** Whether a loop has yet to assign it, so that upstream still takes it for its first value in layouts. */
    boolean isFrozenUpstream;

    /** The assignment in an inner block that gave the name a value of another type. */
    Optional<Span> replacedAt = Optional.empty();

    /** On the clock of {@link Variables}. */
    int lastRead;

    Variable(Kind kind, AveValue value, int depth) {
        this.kind = kind;
        this.value = value;
        this.depth = depth;
    }
}
