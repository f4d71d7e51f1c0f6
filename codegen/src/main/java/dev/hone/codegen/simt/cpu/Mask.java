package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The lanes that are active, of which there is at least one. With no vector, all are. */
record Mask(Ir ir, int lanes, Optional<Ssa> vector) {
    static Mask full(Ir ir, int lanes) {
        return new Mask(ir, lanes, Optional.empty());
    }

    Ssa bits() {
        return vector.orElseGet(() -> ir.mask(lanes, lanes));
    }

    Ssa and(Ssa condition) {
        return vector.map(own -> ir.and(own, condition)).orElse(condition);
    }

    Mask replacedBy(Ssa other) {
        return new Mask(ir, lanes, Optional.of(other));
    }

    /** Runs the body for the active lanes in which a condition holds, if there are any. */
    void where(Ssa condition, Consumer<Mask> body) {
        Ssa narrower = and(condition);
        ir.when(ir.reduceLanes("or", narrower), () -> body.accept(replacedBy(narrower)));
    }

    /** Emits one body for when every lane is active, and the other unless that is certain. */
    List<Ssa> ifFull(Supplier<List<Ssa>> full, Supplier<List<Ssa>> partial) {
        return vector.map(own -> ir.choose(ir.reduceLanes("and", own), full, partial))
                .orElseGet(full);
    }
}
