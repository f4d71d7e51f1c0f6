package dev.hone.codegen.cpu;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.fusion.Formula;
import dev.hone.codegen.fusion.Layout;
import dev.hone.codegen.fusion.Nest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Pointwise;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** What a stage's loops can reach, and the evaluation of formulas there. */
record StageFrame(Ir ir, Map<Value, Buffer> sources, Buffer output, Ssa workspace) {
    /**
     * Neighbouring points along the last loop, which one vector holds.
     *
     * @param counters of the first point
     * @param active how many lanes are real; the others touch no memory and hold any value
     */
    record Chunk(List<Ssa> counters, int lanes, int active) {}

    Arithmetic arithmetic() {
        return new Arithmetic(ir, Precision.NATIVE, true);
    }

    Ssa evaluate(Formula formula, Chunk chunk) {
        List<Ssa> values = new ArrayList<>();
        for (Formula.Term term : formula.terms()) {
            values.add(
                    switch (term) {
                        case Formula.Load(Value source, Layout layout) -> load(buffer(source), layout, chunk);
                        case Formula.Coordinate(Layout layout) ->
                            ir.add(
                                    ir.broadcast(position(layout, chunk.counters), chunk.lanes),
                                    ir.ramp(
                                            Type.I64.withLanes(chunk.lanes),
                                            lane -> lane * layout.strides().getLast()));
                        case Formula.Literal(ElementType type, Scalar value) ->
                            arithmetic().constant(type, chunk.lanes, Arithmetic.number(value));
                        case Formula.Apply(ElementType type, Pointwise function, List<Integer> operands) ->
                            arithmetic()
                                    .apply(
                                            function,
                                            formula.terms()
                                                    .get(operands.getLast())
                                                    .type(),
                                            type,
                                            operands.stream().map(values::get).toList());
                    });
        }
        return values.getLast();
    }

    Buffer buffer(Value source) {
        return requireNonNull(sources.get(source));
    }

    Pointer address(Buffer buffer, Layout layout, List<Ssa> counters) {
        return buffer.start(ir).plus(position(layout, counters));
    }

    Ssa load(Buffer buffer, Layout layout, Chunk chunk) {
        Ssa raw = address(buffer, layout, chunk.counters)
                .load(chunk.lanes, chunk.active, layout.strides().getLast());
        return arithmetic().conversions().decode(raw, buffer.stored());
    }

    /** The layout must be contiguous along the last loop. */
    void store(Buffer buffer, Layout layout, Chunk chunk, Ssa value) {
        address(buffer, layout, chunk.counters)
                .store(arithmetic().conversions().encode(value, buffer.stored()), chunk.active);
    }

    private Ssa position(Layout layout, List<Ssa> counters) {
        Ssa position = ir.constant(layout.offset());
        for (int loop = 0; loop < counters.size(); loop++) {
            long stride = layout.strides().get(loop);
            if (stride != 0) {
                position = ir.add(position, ir.multiply(counters.get(loop), stride));
            }
        }
        return position;
    }

    /** The counters of the {@code index}-th point of some loops, in row-major order. */
    List<Ssa> unflatten(Ssa index, List<Long> extents) {
        List<Ssa> counters = new ArrayList<>();
        Ssa rest = index;
        for (int loop = extents.size() - 1; loop > 0; loop--) {
            counters.addFirst(ir.apply("arith.remui", rest, extents.get(loop)));
            rest = ir.apply("arith.divui", rest, extents.get(loop));
        }
        if (!extents.isEmpty()) {
            counters.addFirst(rest);
        }
        return counters;
    }

    /** The counters of all of a nest's loops, from those of the kept loops and of the reduced ones. */
    static List<Ssa> interleave(Nest nest, List<Ssa> kept, List<Ssa> reduced) {
        Iterator<Ssa> nextKept = kept.iterator();
        Iterator<Ssa> nextReduced = reduced.iterator();
        List<Ssa> counters = new ArrayList<>();
        for (int loop = 0; loop < nest.extents().size(); loop++) {
            counters.add((nest.reduces(loop) ? nextReduced : nextKept).next());
        }
        return counters;
    }
}
