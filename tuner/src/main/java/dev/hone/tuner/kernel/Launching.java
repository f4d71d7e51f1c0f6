package dev.hone.tuner.kernel;

import com.google.common.collect.Streams;
import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.simt.Geometry;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.Scalar;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.config.Setting;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** What an entry says about how its kernel is called. A tensor function has only {@code inPlace}, and an Ave kernel the rest. */
record Launching(
        List<NumericExpression> grid,
        List<NumericExpression> block,
        Map<String, BufferSettings> buffers,
        InPlace inPlace) {
    static final Launching NONE = of(InPlace.NONE);

    /** Every GPU's limit, which the warp and race arithmetic of the back ends relies on. */
    private static final long MAX_BLOCKS = Integer.MAX_VALUE;

    private static final int AXES = 3;

    static Launching of(InPlace inPlace) {
        return new Launching(List.of(), List.of(), Map.of(), inPlace);
    }

    static List<NumericExpression> extents(Setting setting) {
        List<NumericExpression> extents = sizes(setting);
        if (extents.size() > AXES) {
            throw setting.error("`%s` takes one to three sizes, and has %d".formatted(setting.key(), extents.size()));
        }
        return extents;
    }

    /** A list of expressions and plain numbers. */
    static List<NumericExpression> sizes(Setting setting) {
        return setting.nonEmptyItems().stream()
                .map(item -> item.value() instanceof String
                        ? item.expression()
                        : NumericExpression.constant(item.span(), new Scalar.Int(item.integer())))
                .toList();
    }

    Stream<NumericExpression> expressions() {
        return Streams.concat(
                grid.stream(), block.stream(), buffers.values().stream().flatMap(buffer -> buffer.shape().stream()));
    }

    BufferSettings buffer(String name) {
        return buffers.getOrDefault(name, BufferSettings.NONE);
    }

    /** With the contents of some buffers coming from the caller, in arrays of these shapes. */
    Launching supplied(Map<String, List<Long>> shapes) {
        Map<String, BufferSettings> changed = new HashMap<>(buffers);
        shapes.forEach((name, shape) -> changed.put(name, buffer(name).supplied(shape)));
        return new Launching(grid, block, changed, inPlace);
    }

    Geometry geometry(Bindings bindings) {
        requireOneProgram(bindings);
        return new Geometry(
                evaluate(bindings, grid, "grid", MAX_BLOCKS, "blocks"),
                Extent.fixed(evaluate(bindings, block, "block", Gpu.MAX_THREADS, "threads")));
    }

    /** Refuses what changes within a range and must not, and what no one formula gives throughout it. */
    void requireOneProgram(Bindings bindings) {
        var _ = bindings.computed();
        for (NumericExpression expression : expressions().toList()) {
            if (bindings.formula(expression).isPresent() && block.contains(expression)) {
                throw bindings.changes(
                        expression, "the block must be the same in every call, and this changes within the range");
            }
        }
    }

    private static List<Extent> evaluate(
            Bindings bindings, List<NumericExpression> extents, String what, long limit, String unit) {
        List<Extent> sizes = Stream.concat(
                        extents.stream().map(extent -> bindings.size(extent, "the " + what)),
                        Stream.generate(() -> Extent.ONE))
                .limit(AXES)
                .toList();
        BigInteger count = product(sizes, Extent::max);
        if (count.compareTo(BigInteger.valueOf(limit)) > 0) {
            List<String> notes = Counterexample.search(
                            sizes.stream().flatMap(Extent::symbols),
                            at -> product(sizes, size -> size.at(at)).compareTo(BigInteger.valueOf(limit)) > 0)
                    .map(Counterexample::notes)
                    .orElse(List.of());
            throw bindings.explained(
                    ErrorCollector.error(
                            extents.getFirst().span(),
                            "the %s has %d %s, and the limit is %d".formatted(what, count, unit, limit),
                            notes.toArray(String[]::new)),
                    extents.toArray(NumericExpression[]::new));
        }
        return sizes;
    }

    private static BigInteger product(List<Extent> sizes, ToLongFunction<Extent> value) {
        return sizes.stream()
                .mapToLong(value)
                .mapToObj(BigInteger::valueOf)
                .reduce(BigInteger.ONE, BigInteger::multiply);
    }
}
