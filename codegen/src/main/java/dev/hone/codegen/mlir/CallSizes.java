package dev.hone.codegen.mlir;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The ranged sizes of a call, as one function sees them. It gets each by address, and hands those on to what it calls. */
public final class CallSizes implements Extent.Evaluator<Ssa> {
    private final Ir ir;
    private final List<Extent.Symbol> symbols = new ArrayList<>();
    private final List<Ssa> addresses = new ArrayList<>();
    private final Map<String, Ssa> values = new HashMap<>();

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
    }

    /** Gives a size its i64 value, for the code that follows. */
    public void bind(String name, Ssa value) {
        values.put(name, value);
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
