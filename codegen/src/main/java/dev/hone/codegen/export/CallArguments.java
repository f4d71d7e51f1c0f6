package dev.hone.codegen.export;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Library;
import dev.hone.model.Signature;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a public function was given, and the table of addresses in which a variant takes it. */
final class CallArguments {
    /**
     * @param position among the function's arguments
     * @param start its address, as an i64
     * @param written at any shape
     */
    record Buffer(int position, Ssa start, ElementType element, boolean written) {}

    private final Ir ir;
    private final ExportedFunction function;

    /** For each argument: a size as an i64, or else an address. */
    private final List<Ssa> values = new ArrayList<>();

    private final List<Ssa> sizes = new ArrayList<>();
    private final List<Buffer> buffers = new ArrayList<>();
    private final Pointer table;

    CallArguments(Ir ir, ExportedFunction function, List<Ssa> given) {
        this.ir = ir;
        this.function = function;
        for (Ssa argument : given) {
            int position = values.size();
            if (function.arguments().get(position) instanceof Library.Argument.Dispatched size) {
                sizes.add(widen(ir, argument, size.type()));
                values.add(sizes.getLast());
            } else if (argument.type().equals(Type.POINTER)) {
                List<Signature.Parameter> parameters = function.parameters(position);
                buffers.add(new Buffer(
                        position,
                        ir.convert("llvm.ptrtoint", argument, Type.I64),
                        parameters.getFirst().type().element(),
                        parameters.stream().anyMatch(each -> each.role().isWritten())));
                values.add(argument);
            } else {
                values.add(onStack(argument));
            }
        }
        int longest = function.variants().stream()
                .mapToInt(variant -> variant.signature().parameters().size())
                .max()
                .orElseThrow();
        table = Pointer.onStack(ir, Type.POINTER, longest);
    }

    /** An integer of some type as an i64. */
    static Ssa widen(Ir ir, Ssa value, ElementType type) {
        return type.bytes() == Long.BYTES
                ? value
                : ir.convert(type.isSigned() ? "arith.extsi" : "arith.extui", value, Type.I64);
    }

    List<Ssa> sizes() {
        return List.copyOf(sizes);
    }

    List<Buffer> buffers() {
        return List.copyOf(buffers);
    }

    Ssa table() {
        return table.address();
    }

    /** Fills the table for the variant of this number, which serves the sizes, and returns the bytes of each buffer. */
    List<Ssa> passTo(Ssa variant) {
        int exact = function.exact().size();
        int all = function.variants().size();
        if (exact == all) {
            return passToExact(variant);
        }
        return exact == 0
                ? passToRanged(variant, 0, all)
                : ir.choose(
                        ir.compare("slt", variant, exact),
                        () -> passToExact(variant),
                        () -> passToRanged(variant, exact, all));
    }

    /** Exact variants may be many, and all take their parameters alike. */
    private List<Ssa> passToExact(Ssa variant) {
        List<Library.Variant> exact = function.exact();
        fillTable(exact.getFirst());
        return buffers.stream()
                .map(buffer -> lookUp(
                        ir,
                        exact.stream()
                                .map(each ->
                                        each.parameterAt(buffer.position).type().bytes())
                                .toList(),
                        variant))
                .toList();
    }

    static Ssa lookUp(Ir ir, List<Long> numbers, Ssa index) {
        return new Pointer(ir, ir.addressOf(ir.module().table(Type.I64, numbers)), Type.I64)
                .plus(index)
                .load();
    }

    /** The variant's number is at least the first bound, and less than the second. */
    private List<Ssa> passToRanged(Ssa variant, int from, int to) {
        if (to - from > 1) {
            int middle = (from + to) / 2;
            return ir.choose(
                    ir.compare("slt", variant, middle),
                    () -> passToRanged(variant, from, middle),
                    () -> passToRanged(variant, middle, to));
        }
        Library.Variant own = function.variants().get(from);
        fillTable(own);
        return buffers.stream()
                .map(buffer -> ir.evaluate(
                        own.parameterAt(buffer.position).type().elements().times(buffer.element.bytes())))
                .toList();
    }

    /** Also binds the variant's ranged sizes, for its extents. */
    private void fillTable(Library.Variant variant) {
        Map<Integer, Ssa> addresses = new HashMap<>();
        Map<String, Ssa> ranged = new HashMap<>();
        for (int position = 0; position < values.size(); position++) {
            switch (variant.arguments().get(position)) {
                case Library.Argument.Parameter(int index) -> addresses.put(index, values.get(position));
                case Library.Argument.Range(Extent.Symbol size, ElementType _) ->
                    ranged.put(size.name(), values.get(position));
                case Library.Argument.Size _ -> {}
            }
        }
        ranged.forEach(ir.sizes()::bind);
        List<Signature.Parameter> parameters = variant.signature().parameters();
        for (int index = 0; index < parameters.size(); index++) {
            // Memory is little-endian, so a narrower parameter reads the same size from an i64's address.
            Ssa address = addresses.containsKey(index)
                    ? addresses.get(index)
                    : onStack(requireNonNull(ranged.get(parameters.get(index).name())));
            table.plus(index).store(address);
        }
    }

    private Ssa onStack(Ssa value) {
        Pointer slot = Pointer.onStack(ir, value.type(), 1);
        slot.store(value);
        return slot.address();
    }
}
