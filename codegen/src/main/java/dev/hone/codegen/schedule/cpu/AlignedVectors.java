package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.RunPattern;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.Extent;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Evaluates a formula on chunks that start at multiples of their length. An index that divides the last loop's counter, as
 * that of a block's scale or of a byte with two weights does, then costs a load and a shuffle in place of a gather.
 */
final class AlignedVectors {
    private final Formula formula;
    private final Map<Formula.Term, RunPattern> patterns = new LinkedHashMap<>();

    AlignedVectors(Formula formula, int last, int lanes) {
        this.formula = formula;
        for (Formula.Term term : formula.terms()) {
            if (term instanceof Formula.Coordinate(Index index) && index.period(last) != 0) {
                RunPattern.of(index, last, lanes).ifPresent(pattern -> patterns.put(term, pattern));
            } else if (term instanceof Load load) {
                RunPattern.ofDividing(load, last, lanes).ifPresent(pattern -> patterns.put(term, pattern));
            }
        }
    }

    /** Whether an operand of a matmul divides K in a way that vectors along K can follow. */
    static boolean suits(Formula operand, int k) {
        return operand.indices().anyMatch(index -> index.period(k) != 0)
                && RunPattern.isDense(operand, k, RunPattern.USUAL_LENGTH);
    }

    static boolean decodes(Stage.Matmul matmul) {
        int k = matmul.batch().size();
        return suits(matmul.left(), k + 1) || suits(matmul.right(), k);
    }

    Formula formula() {
        return formula;
    }

    Ssa evaluate(CpuStageContext context, CpuStageContext.Chunk chunk) {
        Ir ir = context.ir();
        Map<Formula.Term, Ssa> given = new HashMap<>();
        patterns.forEach((term, pattern) -> given.put(
                term,
                term instanceof Formula.Coordinate(Index index)
                        ? ir.add(
                                ir.broadcast(context.evaluate(index, chunk.counters()), chunk.lanes()),
                                ir.ramp(
                                        Type.I64.withLanes(chunk.lanes()),
                                        lane -> pattern.offsets().get((int) lane)))
                        : load(context, (Load) term, pattern, chunk)));
        return context.evaluate(formula, chunk, given);
    }

    private static Ssa load(CpuStageContext context, Load load, RunPattern pattern, CpuStageContext.Chunk chunk) {
        int span = pattern.span((int) chunk.active().max());
        Ssa raw = context.address(load, chunk.counters()).load(span, ownSpan(context.ir(), pattern, chunk));
        Ssa held = context.decode(load, raw);
        return span == 1
                ? context.ir().broadcast(held, chunk.lanes())
                : context.ir()
                        .shuffle(
                                held,
                                held,
                                pattern.offsets().stream()
                                        .map(offset -> (int) Math.min(offset, span - 1))
                                        .toList());
    }

    /** The elements that a chunk's real lanes read, from the first through the last. */
    private static Extent ownSpan(Ir ir, RunPattern pattern, CpuStageContext.Chunk chunk) {
        Extent active = chunk.active();
        int min = active.min() < 1 ? 0 : pattern.span((int) active.min());
        int max = pattern.span((int) active.max());
        if (min == max) {
            return Extent.of(max);
        }
        Type type = Type.I64.withLanes(chunk.lanes());
        Ssa ends = ir.ramp(type, lane -> pattern.offsets().get((int) lane) + 1);
        Ssa real = ir.select(ir.mask(chunk.lanes(), active), ends, ir.constant(type, 0));
        return ir.sizes().local(ir.reduceLanes("maxui", real), min, max, 1);
    }
}
