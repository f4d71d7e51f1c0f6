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
        int k = Extent.fixed(matmul.batch()).size();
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
        int span = pattern.span(chunk.active());
        Ssa raw = context.address(load, chunk.counters()).load(span, span);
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
}
