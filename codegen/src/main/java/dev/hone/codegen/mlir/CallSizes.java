package dev.hone.codegen.mlir;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The ranged sizes of a call, as one function sees them. It gets each by address, and hands those on to what it calls. */
public final class CallSizes implements Extent.Evaluator<Ssa> {
    private final Ir ir;
    private final List<Extent.Symbol> symbols = new ArrayList<>();
    private final List<Ssa> addresses = new ArrayList<>();
    private final Map<String, Ssa> values = new HashMap<>();

    /** The sizes that the preamble has read, and the extents that it has computed from them. */
    private final Set<Ssa> loaded = new HashSet<>();

    private final Map<Extent, Ssa> hoisted = new HashMap<>();

    CallSizes(Ir ir) {
        this.ir = ir;
    }

    /** Reads the sizes at the start of a function, from the last of some of its arguments. */
    public void load(List<Extent.Symbol> sizes, List<Ssa> arguments) {
        symbols.addAll(sizes);
        addresses.addAll(arguments.subList(arguments.size() - sizes.size(), arguments.size()));
        for (int index = 0; index < symbols.size(); index++) {
            bind(symbols.get(index).name(), new Pointer(ir, addresses.get(index), Type.I64).load());
        }
        if (ir.endPreamble()) {
            symbols.forEach(symbol -> loaded.add(size(symbol)));
        }
    }

    /** Gives a size its i64 value, for the code that follows. */
    public void bind(String name, Ssa value) {
        values.put(name, value);
    }

    /**
     * An extent that stands for an i64 of this function, such as the length of a last tile.
     *
     * @param multipleOf divides the value and both of its bounds
     */
    public Extent local(Ssa value, long min, long max, long multipleOf) {
        bind(value.name(), value);
        return Extent.of(new Extent.Symbol(value.name(), min, max, max, multipleOf));
    }

    /** Once for the whole function where it can be, since LLVM moves no division out of a branch. */
    Ssa evaluate(Extent extent) {
        return !extent.isFixed() && extent.symbols().map(this::size).allMatch(loaded::contains)
                ? hoisted.computeIfAbsent(extent, _ -> ir.inPreamble(() -> extent.evaluate(this)))
                : extent.evaluate(this);
    }

    /**
     * Divides i64 lanes that lie in [0, max]. A ranged divisor becomes a multiplication by its rounded-up reciprocal where
     * that fits 64 bits. It is exact, since {@code max * divisor} is less than the reciprocal's scale.
     */
    public Ssa quotient(Ssa dividend, long max, Extent divisor) {
        int scale = bits(max) + bits(divisor.max());
        if (divisor.isFixed() || divisor.min() < 1 || bits(max) + scale >= Long.SIZE - 1) {
            return ir.apply("arith.divui", dividend, divisor);
        }
        return ir.apply(
                "arith.shrui",
                ir.multiply(
                        dividend, Extent.of((1L << scale) - 1).floorDiv(divisor).plus(1)),
                scale);
    }

    /** Of the same division. */
    public Ssa remainder(Ssa dividend, long max, Extent divisor) {
        return divisor.isFixed()
                ? ir.apply("arith.remui", dividend, divisor)
                : ir.subtract(dividend, ir.multiply(quotient(dividend, max, divisor), divisor));
    }

    private static int bits(long value) {
        return Long.SIZE - Long.numberOfLeadingZeros(value);
    }

    /** Those that were {@linkplain #load loaded}. */
    public List<Extent.Symbol> symbols() {
        return List.copyOf(symbols);
    }

    public List<Ssa> addresses() {
        return List.copyOf(addresses);
    }

    @Override
    public Ssa constant(long value) {
        return ir.constant(value);
    }

    @Override
    public Ssa size(Extent.Symbol symbol) {
        return requireNonNull(values.get(symbol.name()), () -> symbol.name() + " has no value here");
    }

    @Override
    public Ssa add(Ssa left, Ssa right) {
        return ir.add(left, right);
    }

    @Override
    public Ssa multiply(Ssa left, Ssa right) {
        return ir.multiply(left, right);
    }

    @Override
    public Ssa divide(Ssa dividend, Ssa divisor) {
        return ir.apply("arith.divui", dividend, divisor);
    }

    @Override
    public Ssa min(Ssa left, Ssa right) {
        return ir.apply("arith.minui", left, right);
    }
}
