package dev.hone.codegen.numerics;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.CpuDevice;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Optional;

/**
 * The steps of one reduction, on states that have a vector for each field.
 *
 * @param ranked whether a float's extremum is found among integers that rank the floats. On x86 that takes half the
 *     time of a comparison that minds NaN and the sign of zero, and gives the same result
 */
public record Accumulation(Arithmetic arithmetic, Reducer reducer, boolean ranked) {
    public static boolean ranks(CpuDevice device) {
        return device.has(CpuDevice.Feature.SSE2);
    }

    public List<Ssa> identity(int lanes) {
        return term(Streams.zip(
                        reducer.fields().stream(),
                        reducer.identities().stream(),
                        (type, value) -> arithmetic.constant(type, lanes, value))
                .toList());
    }

    /** The fields of some states in one list, as a loop carries them. */
    public static List<Ssa> carried(List<List<Ssa>> states) {
        return states.stream().flatMap(List::stream).toList();
    }

    /** The inverse of {@link #carried}. */
    public List<List<Ssa>> states(List<Ssa> carried) {
        return Lists.partition(carried, reducer.fields().size());
    }

    /** A state of held values, in the form that accumulators have. */
    public List<Ssa> term(List<Ssa> fields) {
        return ranks().map(ranks -> List.of(ranks.of(fields.getFirst()))).orElse(fields);
    }

    /** The inverse of {@link #term}. */
    public List<Ssa> held(List<Ssa> state) {
        return ranks().map(ranks -> List.of(ranks.held(state.getFirst()))).orElse(state);
    }

    /** See {@link Reducer#append}. */
    public List<Ssa> append(List<Ssa> earlier, List<Ssa> later) {
        return accumulated().append(new Vectors(arithmetic), earlier, later);
    }

    public List<Ssa> combine(List<Ssa> left, List<Ssa> right) {
        return accumulated().combine(new Vectors(arithmetic), left, right);
    }

    /** The held state of all the lanes of some accumulators. */
    public List<Ssa> total(List<List<Ssa>> accumulators) {
        return held(accumulated().combine(new Vectors(arithmetic), accumulators, this::foldLanes));
    }

    /** Of a held state. */
    public Ssa result(List<Ssa> state) {
        return reducer.result(new Vectors(arithmetic), state);
    }

    private Ssa foldLanes(Reducer.Fold fold, List<Ssa> vectors) {
        Accumulation one = new Accumulation(arithmetic, fold, ranked);
        Ssa all = vectors.stream()
                .map(vector -> one.term(List.of(vector)))
                .reduce(one::combine)
                .orElseThrow()
                .getFirst();
        ElementType type = one.accumulated().resultType();
        return one.held(List.of(arithmetic.reduceLanes(fold.function(), type, all)))
                .getFirst();
    }

    /** What works on the accumulators. */
    private Reducer accumulated() {
        return ranks().map(Ranks::fold).orElse(reducer);
    }

    private Optional<Ranks> ranks() {
        return ranked
                        && reducer instanceof Reducer.Fold(ScalarOp function, ElementType type)
                        && !reducer.isSum()
                        && type.isFloat()
                ? Optional.of(new Ranks(
                        arithmetic.ir(),
                        function,
                        FloatFormat.of(arithmetic.precision().register(type))))
                : Optional.empty();
    }

    /** A scalar stands for itself in every lane. */
    private record Vectors(Arithmetic arithmetic) implements Reducer.Scalars<Ssa> {
        @Override
        public Ssa constant(ElementType type, Number value) {
            return arithmetic.constant(type, 1, value);
        }

        @Override
        public Ssa apply(ScalarOp function, ElementType type, ElementType result, List<Ssa> operands) {
            int lanes = operands.stream()
                    .mapToInt(operand -> operand.type().lanes())
                    .max()
                    .orElseThrow();
            return arithmetic.apply(
                    function,
                    type,
                    result,
                    operands.stream()
                            .map(operand -> operand.type().lanes() == lanes
                                    ? operand
                                    : arithmetic.ir().broadcast(operand, lanes))
                            .toList());
        }
    }

    /** Signed integers in the order of some floats, with every NaN at the end that wins. */
    private record Ranks(Ir ir, ScalarOp function, FloatFormat format) {
        Ssa of(Ssa value) {
            return ir.add(ordered(ir.bitcast(value, format.bits())), rotation());
        }

        Ssa held(Ssa rank) {
            return ir.bitcast(ordered(ir.add(rank, -rotation())), format.real());
        }

        Reducer fold() {
            return new Reducer.Fold(function, integer());
        }

        /** Puts a float's bits in the order of signed integers, and back. NaNs lie at both ends. */
        private Ssa ordered(Ssa bits) {

            Ssa negative = ir.apply("arith.shrsi", bits, bits.type().bits() - 1);
            return ir.apply("arith.xori", bits, ir.and(negative, integer().maximum()));
        }

        /** Wraps the NaNs at the losing end round to the winning one. */
        private long rotation() {
            long count = (1L << format.fractionBits()) - 1;
            return function == ScalarOp.MAX ? -count : count;
        }

        private ElementType integer() {
            return format.bits().equals(Type.I32) ? ElementType.I32 : ElementType.I64;
        }
    }
}
