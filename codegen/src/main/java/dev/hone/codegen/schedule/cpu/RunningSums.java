package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.BlockedSum;
import java.util.List;

/**
 * The state of a vector of scans. A long scan of floats is a {@link BlockedSum}, whose total is added to every result.
 *
 * @param fields the sum of the current run, and for a long scan the total of the runs before it
 */
record RunningSums(Ir ir, List<Ssa> fields) {
    static int fieldCount(LoopNest nest, long additions) {
        return nest.formula().type().isFloat() && additions > BlockedSum.MAX_UNCUT ? 2 : 1;
    }

    RunningSums plus(Ssa terms) {
        Ssa sum = ir.add(fields.getFirst(), terms);
        return new RunningSums(ir, fields.size() == 1 ? List.of(sum) : List.of(sum, fields.getLast()));
    }

    Ssa value() {
        return fields.stream().reduce(ir::add).orElseThrow();
    }

    /** The fields with which the next run starts. */
    List<Ssa> endRun() {
        if (fields.size() == 1) {
            return fields;
        }
        SumLoop.Carried carried = SumLoop.carry(ir, fields.getFirst(), fields.getLast());
        return List.of(carried.remainder(), carried.total());
    }
}
