package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.codegen.schedule.gpu.kernel.KernelBuilder.TRUE;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An operand that a formula gives.
 *
 * @param outerLoop one of the formula's last two loops. The other is the depth
 */
record FormulaOperand(
        Formula formula,
        int outerLoop,
        int depthLoop,
        long extent,
        boolean alongDepth,
        int width,
        Optional<ElementType> loaded)
        implements MatmulOperand {
    static FormulaOperand of(
            Formula formula, int outerLoop, int depthLoop, long extent, long depth, MatmulOperands.Sources sources) {
        boolean alongDepth =
                extent == 1 || (depth > 1 && objective(formula, depthLoop) >= objective(formula, outerLoop));
        int loop = alongDepth ? depthLoop : outerLoop;
        int width = formula.loads()
                .filter(load -> load.layout().strides().get(loop) == 1)
                .mapToInt(load -> sources.vectorLength(load, loop))
                .min()
                .orElse(1);
        Optional<ElementType> loaded = formula.terms().getLast() instanceof Formula.Load load
                        && !load.source().type().isScalar()
                ? Optional.of(sources.stored(load.source()))
                : Optional.empty();
        return new FormulaOperand(
                formula,
                outerLoop,
                depthLoop,
                extent,
                alongDepth,
                (int) Long.lowestOneBit(width | MAX_WIDTH | (alongDepth ? depth : extent)),
                loaded);
    }

    /** The loads that are contiguous along a loop, less those that jump. */
    private static long objective(Formula formula, int loop) {
        return formula.loads()
                .mapToLong(load -> load.layout().strides().get(loop))
                .map(stride -> stride > 1 ? -1 : stride)
                .sum();
    }

    @Override
    public Place place(LaunchScope scope, List<Term> batch, SplitOffset outer, SplitOffset depth) {
        Formula.Load load = (Formula.Load) formula.terms().getLast();
        GlobalBuffer buffer = scope.frame().buffer(load.source());
        List<Long> strides = load.layout().strides();
        Address base = scope.kernel()
                .address(buffer, scope.formulas().position(load.layout(), counters(batch, outer.base(), depth.base())));
        long skipped = outer.constant() * strides.get(outerLoop) + depth.constant() * strides.get(depthLoop);
        return new Place(
                new Address(
                        base.memory(),
                        base.offset().plus(skipped * buffer.stored().bytes())),
                TRUE);
    }

    @Override
    public List<Term> read(LaunchScope scope, List<Term> batch, Term outer, Term depth, int count) {
        return scope.formulas()
                .evaluate(formula, new Chunk(counters(batch, outer, depth), alongDepth ? depthLoop : outerLoop, count));
    }

    private List<Term> counters(List<Term> batch, Term outer, Term depth) {
        return Stream.concat(batch.stream(), outerLoop < depthLoop ? Stream.of(outer, depth) : Stream.of(depth, outer))
                .toList();
    }
}
