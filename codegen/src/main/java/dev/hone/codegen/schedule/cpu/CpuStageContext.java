package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.StridedLayout;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * What a stage's loops can reach, and the evaluation of formulas there.
 *
 * @param band the counters of the band that the stage is part of, if it is
 */
record CpuStageContext(
        Ir ir, Arithmetic arithmetic, Map<Value, Buffer> sources, Buffer output, Ssa workspace, List<Ssa> band) {
    /**
     * Neighbouring points along the last loop, which one vector holds.
     *
     * @param counters of the first point
     * @param active how many lanes are real; the others touch no memory and hold any value
     */
    record Chunk(List<Ssa> counters, int lanes, int active) {
        Chunk moved(Ir ir, int loop, long steps) {
            List<Ssa> moved = new ArrayList<>(counters);
            moved.set(loop, ir.add(counters.get(loop), steps));
            return new Chunk(moved, lanes, active);
        }
    }

    Ssa evaluate(Formula formula, Chunk chunk) {
        return evaluate(formula, chunk, Map.of());
    }

    /** The values of some terms are {@code given}, as a {@code Sum}'s must be. */
    Ssa evaluate(Formula formula, Chunk chunk, Map<Formula.Term, Ssa> given) {
        List<Ssa> values = new ArrayList<>();
        for (Formula.Term term : formula.terms()) {
            Ssa known = given.get(term);
            values.add(
                    known != null
                            ? known
                            : switch (term) {
                                case Formula.Load(Value source, StridedLayout layout) ->
                                    load(buffer(source), layout, chunk);
                                case Formula.Coordinate(StridedLayout layout) ->
                                    ir.add(
                                            ir.broadcast(position(layout, chunk.counters), chunk.lanes),
                                            ir.ramp(
                                                    Type.I64.withLanes(chunk.lanes),
                                                    lane -> lane
                                                            * layout.strides().getLast()));
                                case Formula.Literal(ElementType type, Scalar value) ->
                                    arithmetic.constant(type, chunk.lanes, Arithmetic.number(value));
                                case Formula.Apply(ElementType type, ScalarOp function, List<Integer> operands) ->
                                    arithmetic.apply(
                                            function,
                                            formula.terms()
                                                    .get(operands.getLast())
                                                    .type(),
                                            type,
                                            operands.stream().map(values::get).toList());
                                case Formula.Sum _ -> throw new IllegalArgumentException("an epilogue needs its sum");
                            });
        }
        return values.getLast();
    }

    Buffer buffer(Value source) {
        return Objects.requireNonNull(sources.get(source));
    }

    Pointer address(Buffer buffer, StridedLayout layout, List<Ssa> counters) {
        return buffer.start(ir).plus(position(layout, counters));
    }

    Pointer address(Formula.Load load, List<Ssa> counters) {
        return address(buffer(load.source()), load.layout(), counters);
    }

    /** From the way that a load's buffer stores its elements. */
    Ssa decode(Formula.Load load, Ssa raw) {
        return arithmetic.conversions().decode(raw, buffer(load.source()).stored());
    }

    Ssa load(Buffer buffer, StridedLayout layout, Chunk chunk) {
        Ssa raw = address(buffer, layout, chunk.counters)
                .load(chunk.lanes, chunk.active, layout.strides().getLast());
        return arithmetic.conversions().decode(raw, buffer.stored());
    }

    /** The layout must be contiguous along the last loop. */
    void store(Buffer buffer, StridedLayout layout, Chunk chunk, Ssa value) {
        address(buffer, layout, chunk.counters)
                .store(arithmetic.conversions().encode(value, buffer.stored()), chunk.active);
    }

    /** Asks for what a formula will load some bytes past a chunk, wherever it reads memory in order. */
    void prefetch(Formula formula, Chunk chunk, long bytes) {
        formula.loads()
                .filter(load -> bytes > 0 && load.layout().strides().getLast() == 1)
                .forEach(load ->
                        address(load, chunk.counters).as(Type.I8).plus(bytes).prefetch());
    }

    Ssa position(StridedLayout layout, List<Ssa> counters) {
        return advance(advance(ir.constant(layout.offset()), layout.bandStrides(), band), layout.strides(), counters);
    }

    private Ssa advance(Ssa start, List<Long> strides, List<Ssa> counters) {
        Ssa position = start;
        for (int loop = 0; loop < strides.size(); loop++) {
            if (strides.get(loop) != 0) {
                position = ir.add(position, ir.multiply(counters.get(loop), strides.get(loop)));
            }
        }
        return position;
    }

    /** The workspace from some byte on, as held elements of a type. */
    Pointer workspace(long offset, ElementType type) {
        return new Pointer(ir, workspace, Type.I8).plus(offset).as(Type.stored(Precision.NATIVE.held(type)));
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
    static List<Ssa> interleave(LoopNest nest, List<Ssa> kept, List<Ssa> reduced) {
        Iterator<Ssa> nextKept = kept.iterator();
        Iterator<Ssa> nextReduced = reduced.iterator();
        List<Ssa> counters = new ArrayList<>();
        for (int loop = 0; loop < nest.extents().size(); loop++) {
            counters.add((nest.reduces(loop) ? nextReduced : nextKept).next());
        }
        return counters;
    }
}
