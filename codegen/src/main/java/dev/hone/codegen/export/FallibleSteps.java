package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Work that may fail, and the {@link Status} of its first failure. */
record FallibleSteps(Ir ir, Ssa status) {
    static Ssa code(Ir ir, Status status) {
        return ir.constant(Type.I32, status.code());
    }

    /** The status of a step that is taken only on some condition. */
    static Ssa only(Ir ir, Ssa condition, Supplier<Ssa> step) {
        return ir.pick(condition, step, () -> code(ir, Status.OK));
    }

    /** Runs a step for each index until one fails. */
    static FallibleSteps forEach(Ir ir, Ssa count, Function<Ssa, Ssa> step) {
        List<Ssa> last = ir.loop(
                ir.constant(0),
                count,
                ir.constant(1),
                List.of(code(ir, Status.OK)),
                (index, before) ->
                        List.of(new FallibleSteps(ir, before.getFirst()).then(() -> step.apply(index)).status));
        return new FallibleSteps(ir, last.getFirst());
    }

    Ssa succeeded() {
        return ir.compare("eq", status, Status.OK.code());
    }

    /** Takes a step unless one has failed. */
    FallibleSteps then(Supplier<Ssa> step) {
        return new FallibleSteps(ir, ir.pick(succeeded(), step, () -> status));
    }

    /** Unless a step has failed, takes another and then cleans up, whether or not that one fails. */
    FallibleSteps then(Supplier<Ssa> step, Supplier<Ssa> cleanUp) {
        return then(() -> {
            FallibleSteps taken = new FallibleSteps(ir, step.get());
            Ssa cleaned = cleanUp.get();
            return ir.select(taken.succeeded(), cleaned, taken.status);
        });
    }
}
