package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Nest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Pointwise;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A reduction along the innermost loop. Each result has several vector accumulators, which are folded at the end.
 * Threads take whole results or, when those are too few, a share of each result's terms.
 */
record RowReduction(Pointwise function, Nest nest, Sweep sweep, int parts) implements StageLoops {
    static RowReduction choose(Pointwise function, Nest nest, Cpu cpu) {
        Sweep sweep = Sweep.choose("reduce.unroll", 4, nest.extentsOf(nest.loops(true)), nest.formula(), cpu);
        int parts = cpu.threads(Cpu.work(nest, sweep.lanes()), Math.max(results(nest), sweep.pieces()));
        return new RowReduction(function, nest, sweep, parts);
    }

    private static long results(Nest nest) {
        return nest.extentsOf(nest.loops(false)).stream().reduce(1L, Math::multiplyExact);
    }

    private boolean splitsTerms() {
        return results(nest) < parts;
    }

    private ElementType type() {
        return nest.formula().type();
    }

    @Override
    public long workspaceBytes() {
        return splitsTerms()
                ? parts * results(nest) * Precision.NATIVE.held(type()).bytes()
                : 0;
    }

    @Override
    public void emitPart(StageFrame frame, Share share) {
        Ir ir = frame.ir();
        Share.Range results = (splitsTerms() ? Share.whole(ir) : share).of(results(nest));
        ir.loop(results.from(), results.to(), 1, result -> {
            List<Ssa> kept = frame.unflatten(result, nest.extentsOf(nest.loops(false)));
            Pointer destination = splitsTerms()
                    ? partials(frame).plus(ir.add(ir.multiply(result, parts), share.part()))
                    : frame.output().start(ir).plus(result);
            store(frame, destination, fold(frame, splitsTerms() ? share : Share.whole(ir), kept));
        });
    }

    private Ssa fold(StageFrame frame, Share terms, List<Ssa> kept) {
        Ir ir = frame.ir();
        Arithmetic arithmetic = frame.arithmetic();
        Ssa identity = arithmetic.identity(function, type(), sweep.lanes());
        List<Ssa> accumulators =
                sweep.run(frame, terms, Collections.nCopies(sweep.unroll(), identity), (chunks, before) -> {
                    List<Ssa> after = new ArrayList<>(before);
                    for (int index = 0; index < chunks.size(); index++) {
                        StageFrame.Chunk chunk = chunks.get(index);
                        List<Ssa> counters = StageFrame.interleave(nest, kept, chunk.counters());
                        Ssa term = frame.evaluate(
                                nest.formula(), new StageFrame.Chunk(counters, chunk.lanes(), chunk.active()));
                        if (chunk.active() < chunk.lanes()) {
                            term = ir.select(ir.mask(chunk.lanes(), chunk.active()), term, identity);
                        }
                        after.set(index, arithmetic.combine(function, type(), before.get(index), term));
                    }
                    return after;
                });
        return arithmetic.reduceLanes(function, type(), combine(arithmetic, accumulators));
    }

    @Override
    public void emitFinish(StageFrame frame) {
        if (!splitsTerms()) {
            return;
        }
        Ir ir = frame.ir();
        Arithmetic arithmetic = frame.arithmetic();
        ir.loop(ir.constant(0), ir.constant(results(nest)), 1, result -> {
            Pointer first = partials(frame).plus(ir.multiply(result, parts));
            List<Ssa> values = IntStream.range(0, parts)
                    .mapToObj(part -> arithmetic
                            .conversions()
                            .decode(first.plus(part).load(), frame.output().stored()))
                    .toList();
            store(frame, frame.output().start(ir).plus(result), combine(arithmetic, values));
        });
    }

    private Ssa combine(Arithmetic arithmetic, List<Ssa> values) {
        return values.stream()
                .reduce((left, right) -> arithmetic.combine(function, type(), left, right))
                .orElseThrow();
    }

    private static Pointer partials(StageFrame frame) {
        return frame.output().at(frame.workspace()).start(frame.ir());
    }

    private static void store(StageFrame frame, Pointer destination, Ssa value) {
        destination.store(
                frame.arithmetic().conversions().encode(value, frame.output().stored()));
    }
}
