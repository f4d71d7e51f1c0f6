package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.model.DriverFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** One function's calls of the driver, and the work around them. Each step gives a {@link Status}. */
record FallibleSteps(Ir ir, DriverLoader driver) {
    Ssa call(DriverFunction function, Ssa... arguments) {
        return driver.call(ir, function, arguments);
    }

    Ssa succeeded(Ssa status) {
        return ir.compare("eq", status, Status.OK.code());
    }

    /** Takes a step only on some condition. */
    Ssa only(Ssa condition, Supplier<Ssa> step) {
        return ir.pick(condition, step, () -> Status.OK.constant(ir));
    }

    /** After a step that was taken, takes others until one fails. */
    @SafeVarargs
    final Ssa untilFailure(Ssa first, Supplier<Ssa>... others) {
        Ssa status = first;
        for (Supplier<Ssa> step : others) {
            Ssa before = status;
            status = ir.pick(succeeded(before), step, () -> before);
        }
        return status;
    }

    /** Takes a step for each index until one fails. */
    Ssa forEach(Ssa count, UnaryOperator<Ssa> step) {
        return ir.fold(count, Status.OK.constant(ir), (index, before) -> untilFailure(before, () -> step.apply(index)));
    }

    /** Cleans up after a step that was taken, whether or not that has failed, and gives the first failure. */
    Ssa cleanUp(Ssa taken, Supplier<Ssa> cleanUp) {
        Ssa cleaned = cleanUp.get();
        return ir.select(succeeded(taken), cleaned, taken);
    }
}
