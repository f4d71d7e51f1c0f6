package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Accumulation;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A stage with no schedule: its loops in their own order, a point at a time, on one thread. These are the loops of the
 * reference lowering, for the ranges that it does not take.
 *
 * <pre>
 * for each line:  total[line] = identity
 * for each point: total[line] += formula          and in a scan: out[point] = total[line]
 * for each line:  out[line] = total[line]
 * </pre>
 */
record PlainLoops(LoopNest nest) implements StageLoops {
    static StageLoops of(Stage unfused) {
        return switch (unfused) {
            case LoopNest nest -> new PlainLoops(nest);
            case Stage.Matmul matmul -> new PlainLoops(nest(matmul));
            case Stage.Pieces(List<LoopNest> nests) ->
                new StageLoops.Pieces(nests.stream().map(PlainLoops::of).toList());
            case Stage.RowTiles _ -> throw new IllegalArgumentException("row tiles are a schedule");
        };
    }

    /** Over the loops [batch..., M, K, N], so that the innermost has unit stride. */
    private static LoopNest nest(Stage.Matmul matmul) {
        int row = matmul.batch().size();
        List<Formula.Term> terms = new ArrayList<>(matmul.left().terms());
        int left = terms.size();
        Formula right = matmul.right()
                .substitute(counter ->
                        Index.of(new Index.Counter(counter.loop() + (counter.loop() < row ? 0 : 1), counter.extent())));
        for (Formula.Term term : right.terms()) {
            terms.add(
                    term instanceof Formula.Apply(ElementType type, ScalarOp function, List<Integer> operands)
                            ? new Formula.Apply(
                                    type,
                                    function,
                                    operands.stream()
                                            .map(operand -> left + operand)
                                            .toList())
                            : term);
        }
        terms.add(new Formula.Apply(right.type(), ScalarOp.MULTIPLY, List.of(left - 1, terms.size() - 1)));
        List<Extent> extents = new ArrayList<>(matmul.resultExtents());
        extents.add(row + 1, matmul.k());
        return LoopNest.reduction(
                extents, List.of(row + 1), new Formula(terms), new Reducer.Fold(ScalarOp.ADD, right.type()));
    }

    @Override
    public Extent parts() {
        return Extent.ONE;
    }

    @Override
    public long workspaceBytes() {
        return nest.reducer().isEmpty() ? 0 : states().end();
    }

    /** The extents of its loops, with 1 for those that are reduced or scanned. */
    private List<Extent> lines() {
        return nest.loops().stream()
                .map(loop -> loop.kind() == LoopNest.Kind.PARALLEL ? loop.extent() : Extent.ONE)
                .toList();
    }

    /** The totals, and for a long sum what the last addition lost, which goes into the next. */
    private PartialResults states() {
        Reducer reducer = nest.reducer().orElseThrow();
        Extent lines = Extent.product(lines());
        boolean isLong = SumLoop.of(reducer, nest.points().wholeMultiples(lines).max(), 1)
                .isCut();
        return new PartialResults(reducer, lines, Extent.of(isLong ? 2 : 1), 0);
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        if (nest.reducer().isEmpty()) {
            each(context, nest.extents(), point -> put(context, point, context.evaluate(nest.formula(), point)));
            return;
        }
        Ir ir = context.ir();
        Accumulation accumulation =
                new Accumulation(context.arithmetic(), nest.reducer().get(), false);
        Index line = Index.rowMajor(lines());
        List<Buffer> totals = states().fields(context, ir.constant(0));
        List<Buffer> losses = states().copies().is(1) ? List.of() : states().fields(context, ir.constant(1));
        each(context, lines(), point -> {
            context.store(totals, line, point, accumulation.identity(1));
            context.store(losses, line, point, accumulation.identity(1));
        });
        each(context, nest.extents(), point -> {
            List<Ssa> term = context.evaluate(nest.fields(), point);
            List<Ssa> total = context.load(totals, line, point);
            if (losses.isEmpty()) {
                total = accumulation.append(total, term);
            } else {
                Ssa addend = ir.add(context.load(losses.getFirst(), line, point), term.getFirst());
                SumLoop.Carried carried = SumLoop.carry(ir, addend, total.getFirst());
                context.store(losses.getFirst(), line, point, carried.remainder());
                total = List.of(carried.total());
            }
            context.store(totals, line, point, total);
            if (nest.scanned().isPresent()) {
                put(context, point, accumulation.result(total));
            }
        });
        if (nest.scanned().isEmpty()) {
            each(
                    context,
                    lines(),
                    point -> put(context, point, accumulation.result(context.load(totals, line, point))));
        }
    }

    private void put(CpuStageContext context, CpuStageContext.Chunk point, Ssa value) {
        context.store(context.output(), nest.output(), point, value);
    }

    private static void each(CpuStageContext context, List<Extent> extents, Consumer<CpuStageContext.Chunk> body) {
        each(context.ir(), extents, List.of(), body);
    }

    private static void each(Ir ir, List<Extent> extents, List<Ssa> outer, Consumer<CpuStageContext.Chunk> body) {
        if (outer.size() == extents.size()) {
            body.accept(new CpuStageContext.Chunk(outer, 1, 1));
            return;
        }
        ir.loop(
                ir.constant(0),
                ir.evaluate(extents.get(outer.size())),
                1,
                counter -> each(
                        ir,
                        extents,
                        Stream.concat(outer.stream(), Stream.of(counter)).toList(),
                        body));
    }
}
