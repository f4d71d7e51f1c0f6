package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.ElementType;
import dev.hone.model.Library;
import dev.hone.model.SizeBounds;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Winners that are functions of the library, compiled apart from the dispatcher for their own CPU. */
record CpuWinners(ScratchCache cache) implements Winners {
    @Override
    public List<Type> lastParameters() {
        return List.of();
    }

    @Override
    public Ssa unsupported(Ir ir) {
        return ir.compare(
                "eq", ir.callExternal(Library.CPU_CHECK, List.of(), Type.I32).getFirst(), 0);
    }

    @Override
    public int alignment(ElementType element) {
        return element.bytes();
    }

    @Override
    public Ssa entry(Ir ir, String symbol) {
        return ir.addressOfKernel(symbol);
    }

    @Override
    public Ssa call(Ir ir, ExportedFunction function, Ssa variant, Ssa entry, Ssa table, List<Ssa> last) {
        Ssa bytes = CallArguments.lookUp(ir, scratchBytes(function), variant);
        return cache.with(ir, bytes, scratch -> {
            Ssa failed = ir.compare(
                    "ne",
                    ir.callIndirect(entry, List.of(table, scratch), Type.I32).getFirst(),
                    0);
            return Status.ERROR_RUNTIME.when(ir, failed, () -> Status.OK.constant(ir));
        });
    }

    /** Whatever serves a size of a range asks for the most that any of those needs, so the block never has to grow. */
    private static List<Long> scratchBytes(ExportedFunction function) {
        Predicate<Library.Variant> inRange =
                variant -> function.ranges().stream().anyMatch(range -> holdsCorner(range, variant.box()));
        long most = function.variants().stream()
                .filter(inRange)
                .mapToLong(variant -> variant.candidate().code().scratchBytes())
                .reduce(0, Math::max);
        return function.variants().stream()
                .map(variant -> {
                    long own = variant.candidate().code().scratchBytes();
                    return own > 0 && inRange.test(variant) ? most : own;
                })
                .toList();
    }

    private static boolean holdsCorner(List<SizeBounds> range, List<SizeBounds> box) {
        return IntStream.range(0, box.size())
                .allMatch(axis -> range.get(axis).contains(box.get(axis).min()));
    }
}
