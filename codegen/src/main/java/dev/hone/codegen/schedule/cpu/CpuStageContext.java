package dev.hone.codegen.schedule.cpu;

import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What a stage's loops can reach, and the evaluation of formulas there.
 *
 * @param outer what indices read apart from the stage's own counters
 */
record CpuStageContext(
        Ir ir,
        Arithmetic arithmetic,
        Map<Value, Buffer> sources,
        Buffer output,
        Ssa workspace,
        Map<Index.Atom, Ssa> outer) {
    /**
     * Neighbouring points along the last loop, which one vector holds.
     *
     * @param counters of the first point
     * @param active how many lanes are real, which the last vector of a ranged loop knows only at run time. The others touch no memory and hold any value
     * @param repeated how many of the first lanes the chunk before it holds too
     */
    record Chunk(List<Ssa> counters, int lanes, Extent active, Extent repeated) {
        Chunk(List<Ssa> counters, int lanes, Extent active) {
            this(counters, lanes, active, Extent.ZERO);
        }

        Chunk(List<Ssa> counters, int lanes, int active) {
            this(counters, lanes, Extent.of(active));
        }

        /** The points that some chunks hold together, with any that they repeat. */
        static Extent points(List<Chunk> chunks) {
            return chunks.stream().map(Chunk::active).reduce(Extent.ZERO, Extent::plus);
        }

        boolean isWhole() {
            return active.is(lanes) && repeated.is(0);
        }

        int loop() {
            return counters.size() - 1;
        }

        /** For a formula that reads no counter. */
        static Chunk anywhere(int lanes) {
            return new Chunk(List.of(), lanes, lanes);
        }

        Chunk at(List<Ssa> others) {
            return new Chunk(others, lanes, active, repeated);
        }

        Chunk moved(Ir ir, int loop, long steps) {
            List<Ssa> moved = new ArrayList<>(counters);
            moved.set(loop, ir.add(counters.get(loop), steps));
            return at(moved);
        }
    }

    Ssa evaluate(Formula formula, Chunk chunk) {
        return evaluate(formula, chunk, Map.of());
    }

    Ssa evaluate(Formula formula, Chunk chunk, Map<Formula.Term, Ssa> given) {
        return formula.evaluate(given, (term, operands) -> switch (term) {
            case Load load -> load(load, chunk);
            case Formula.Coordinate(Index index) -> evaluate(index, chunk);
            case Formula.Literal(ElementType type, Scalar value) ->
                arithmetic.constant(type, chunk.lanes, Arithmetic.number(value));
            case Formula.Apply apply -> {
                ElementType operandType =
                        formula.terms().get(apply.operands().getLast()).type();
                yield arithmetic.apply(apply.function(), operandType, apply.type(), operands);
            }
            case Formula.Argument _ -> throw new IllegalArgumentException(term + " is not given");
        });
    }

    /** The fields of a reducer's state. */
    List<Ssa> evaluate(List<Formula> fields, Chunk chunk) {
        return fields.stream().map(field -> evaluate(field, chunk)).toList();
    }

    List<Ssa> load(List<Buffer> fields, Index position, Chunk chunk) {
        return fields.stream().map(field -> load(field, position, chunk)).toList();
    }

    void store(List<Buffer> fields, Index position, Chunk chunk, List<Ssa> state) {
        Streams.forEachPair(fields.stream(), state.stream(), (field, value) -> store(field, position, chunk, value));
    }

    Buffer buffer(Value source) {
        return Objects.requireNonNull(sources.get(source));
    }

    /**
     * With a ranged stride LLVM does not see that neighbouring points lie a constant apart, and would keep a register for
     * each. So what the counters are shifted by is added last.
     */
    Pointer address(Buffer buffer, Index position, List<Ssa> counters) {
        if (!position.isAffine() || position.terms().values().stream().allMatch(Extent::isFixed)) {
            return buffer.start(ir).plus(evaluate(position, counters));
        }
        List<Ssa> bases = new ArrayList<>();
        Extent offset = position.constant();
        for (Ssa counter : counters) {
            Ir.Shifted shifted = ir.shifted(counter);
            offset = offset.plus(position.stride(bases.size()).times(shifted.offset()));
            bases.add(shifted.base().orElseGet(() -> ir.constant(0)));
        }
        return buffer.start(ir)
                .plus(evaluate(new Index(Extent.ZERO, position.terms()), bases))
                .plus(offset.minus(offset.constant()))
                .plus(offset.constant());
    }

    Pointer address(Load load, List<Ssa> counters) {
        return address(buffer(load.source()), load.position(), counters);
    }

    /** From the way that a load's buffer stores its elements. */
    Ssa decode(Load load, Ssa raw) {
        return arithmetic.conversions().decode(raw, buffer(load.source()).stored());
    }

    /** The position must be linear along the chunk. */
    Ssa load(Buffer buffer, Index position, Chunk chunk) {
        Ssa raw = address(buffer, position, chunk.counters)
                .load(chunk.lanes, chunk.active, position.stride(chunk.loop()));
        return arithmetic.conversions().decode(raw, buffer.stored());
    }

    private Ssa load(Load load, Chunk chunk) {
        Buffer buffer = buffer(load.source());
        Index position = load.position();
        boolean linear = position.period(chunk.loop()) == 0;

        if (load.outside().isEmpty() && (linear || chunk.lanes == 1)) {
            return load(buffer, position, chunk);
        }
        Supplier<Ssa> outside = () -> arithmetic.constant(
                load.type(), chunk.lanes, Arithmetic.number(load.outside().orElseThrow()));
        if (chunk.lanes == 1
                || (linear
                        && load.paddedAxes().stream()
                                .noneMatch(axis -> axis.index().uses(chunk.loop())))) {
            // All lanes are inside or none is, and some CPUs have no masked load.
            Ssa whole = isInside(load.paddedAxes(), ir.constant(Type.I1, 1), index -> evaluate(index, chunk.counters));
            return ir.pick(whole, () -> load(buffer, position, chunk), outside);
        }
        Ssa inside = isInside(load.paddedAxes(), ir.mask(chunk.lanes, chunk.active), index -> evaluate(index, chunk));
        Ssa raw = linear && position.stride(chunk.loop()).is(1)
                ? address(load, chunk.counters).load(inside)
                : buffer.start(ir)
                        .gather(evaluate(position.times(buffer.stored().bytes()), chunk), inside);
        return load.padsWithZeros() ? decode(load, raw) : ir.select(inside, decode(load, raw), outside.get());
    }

    /**
     * Emits a body for some points along the last loop, and picks at run time a copy with no masks where they miss the
     * padding.
     */
    void unpaddedIfPossible(Formula formula, List<Ssa> first, Extent length, Consumer<Formula> body) {
        unpaddedIfPossible(formula, first, Map.of(first.size() - 1, length), each -> {
            body.accept(each);
            return List.of();
        });
    }

    /** Likewise for a box of points, which has a length along some loops, and a body that has results. */
    List<Ssa> unpaddedIfPossible(
            Formula formula, List<Ssa> first, Map<Integer, Extent> lengths, Function<Formula, List<Ssa>> body) {
        List<Load.Axis> axes =
                formula.loads().flatMap(load -> load.paddedAxes().stream()).toList();
        if (axes.isEmpty()
                || axes.stream()
                        .anyMatch(axis -> lengths.keySet().stream()
                                .anyMatch(loop -> axis.index().period(loop) != 0))) {
            return body.apply(formula);
        }
        Ssa inside = ir.constant(Type.I1, 1);
        for (BinaryOperator<Extent> end : List.<BinaryOperator<Extent>>of(Extent::atMost, Extent::atLeast)) {
            inside = isInside(axes, inside, index -> {
                Extent reach = lengths.entrySet().stream()
                        .map(side -> end.apply(Extent.ZERO, index.stride(side.getKey()))
                                .times(side.getValue().minus(1)))
                        .reduce(Extent.ZERO, Extent::plus);
                return evaluate(index.plus(reach), first);
            });
        }
        return ir.choose(inside, () -> body.apply(formula.unpadded()), () -> body.apply(formula));
    }

    /** A negative index is a huge unsigned one. */
    private Ssa isInside(List<Load.Axis> axes, Ssa condition, Function<Index, Ssa> evaluate) {
        Ssa inside = condition;
        for (Load.Axis axis : axes) {
            inside = ir.apply("arith.andi", inside, ir.compare("ult", evaluate.apply(axis.index()), axis.size()));
        }
        return inside;
    }

    void store(Buffer buffer, Index position, Chunk chunk, Ssa value) {
        Ssa raw = arithmetic.conversions().encode(value, buffer.stored());
        if (chunk.active.max() == 1 || position.stride(chunk.loop()).is(1)) {
            address(buffer, position, chunk.counters).store(raw, chunk.active);
        } else {
            Ssa offsets = evaluate(position.times(buffer.stored().bytes()), chunk);
            buffer.start(ir).scatter(raw, offsets, ir.mask(chunk.lanes, chunk.active));
        }
    }

    /** One held value, at a row-major position. */
    void store(Buffer buffer, Ssa position, Ssa value) {
        buffer.start(ir).plus(position).store(arithmetic.conversions().encode(value, buffer.stored()));
    }

    /** With the lanes that are repeated, or not real, replaced. */
    Ssa masked(Chunk chunk, Ssa value, Ssa neutral) {
        Ssa real = chunk.active.is(chunk.lanes) ? value : ir.select(ir.mask(chunk.lanes, chunk.active), value, neutral);
        return chunk.repeated.is(0) ? real : ir.select(ir.mask(chunk.lanes, chunk.repeated), neutral, real);
    }

    /** Asks for what a formula will load some bytes past a chunk, wherever it reads memory in order. */
    void prefetch(Formula formula, Chunk chunk, long bytes) {
        formula.loads()
                .filter(load -> bytes > 0 && load.stride(chunk.loop()).is(1))
                .forEach(load ->
                        address(load, chunk.counters).as(Type.I8).plus(bytes).prefetch());
    }

    Ssa evaluate(Index index, List<Ssa> counters) {
        return evaluate(index, counters, new Chunk(counters, 1, 1));
    }

    /** In every lane. */
    private Ssa evaluate(Index index, Chunk chunk) {
        Type type = Type.I64.withLanes(chunk.lanes);
        if (index.period(chunk.loop()) == 0) {
            Extent stride = index.stride(chunk.loop());
            return ir.add(
                    ir.broadcast(evaluate(index, chunk.counters), chunk.lanes),
                    stride.isFixed()
                            ? ir.ramp(type, lane -> lane * stride.fixed())
                            : ir.multiply(ir.ramp(type, lane -> lane), stride));
        }
        List<Ssa> counters = new ArrayList<>(chunk.counters);
        counters.replaceAll(counter -> ir.broadcast(counter, chunk.lanes));
        counters.add(ir.add(counters.removeLast(), ir.ramp(type, lane -> lane)));
        return evaluate(index, counters, chunk);
    }

    /** @param counters those of each of the chunk's lanes */
    private Ssa evaluate(Index index, List<Ssa> counters, Chunk chunk) {
        int lanes = chunk.lanes;
        Ssa sum = ir.evaluate(index.constant(), Type.I64.withLanes(lanes));
        for (Map.Entry<Index.Atom, Extent> term : index.terms().entrySet()) {
            Ssa atom = switch (term.getKey()) {
                case Index.Counter counter -> counters.get(counter.loop());
                case Index.Outer _, Index.Computed _ ->
                    ir.broadcast(Objects.requireNonNull(outer.get(term.getKey())), lanes);
                case Index.Loaded loaded -> {
                    Ssa raw = load(Load.of(loaded), chunk);
                    Ssa wide = arithmetic
                            .conversions()
                            .cast(raw, loaded.source().type().element(), ElementType.I64);
                    yield ir.apply("arith.minui", wide, loaded.extent().minus(1));
                }
                case Index.Quotient(Index dividend, Extent divisor) ->
                    ir.sizes()
                            .quotient(
                                    evaluate(dividend, counters, chunk),
                                    dividend.max().max(),
                                    divisor);
                case Index.Remainder(Index dividend, Extent divisor) ->
                    ir.sizes()
                            .remainder(
                                    evaluate(dividend, counters, chunk),
                                    dividend.max().max(),
                                    divisor);
            };
            sum = ir.add(sum, ir.multiply(atom, term.getValue()));
        }
        return sum;
    }

    /** The workspace from some byte on, as held elements of a type. */
    Pointer workspace(long offset, ElementType type) {
        return new Pointer(ir, workspace, Type.I8).plus(offset).as(Type.stored(Precision.NATIVE.held(type)));
    }

    /** The counters of the {@code index}-th point of some loops, in row-major order. */
    List<Ssa> unflatten(Ssa index, List<Extent> extents) {
        List<Ssa> counters = new ArrayList<>();
        Ssa rest = index;
        for (int loop = extents.size() - 1; loop > 0; loop--) {
            long max = Extent.product(extents.subList(0, loop + 1)).max() - 1;
            counters.addFirst(ir.sizes().remainder(rest, max, extents.get(loop)));
            rest = ir.sizes().quotient(rest, max, extents.get(loop));
        }
        if (!extents.isEmpty()) {
            counters.addFirst(rest);
        }
        return counters;
    }
}
