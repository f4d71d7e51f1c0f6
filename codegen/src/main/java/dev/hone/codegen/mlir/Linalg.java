package dev.hone.codegen.mlir;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Builds {@code linalg.generic} operations over strided windows of memory. */
public final class Linalg {
    /**
     * A window of memory, and which loop runs along each of its axes.
     *
     * @param strides in elements
     */
    public record Operand(Pointer start, List<Long> strides, List<Integer> loops) {}

    private Linalg() {}

    /**
     * Visits every point of the extents, in order. The body gets an element of each input, then each output's present
     * element, and returns their next ones. A loop that the outputs do not use is a reduction.
     */
    public static void generic(
            Ir ir, List<Long> extents, List<Operand> inputs, List<Operand> outputs, UnaryOperator<List<Ssa>> body) {
        List<Operand> operands =
                Stream.concat(inputs.stream(), outputs.stream()).toList();
        List<Ssa> windows =
                operands.stream().map(operand -> memref(ir, extents, operand)).toList();
        String domain = dimensions(IntStream.range(0, extents.size()).boxed().toList());
        String maps = operands.stream()
                .map(operand -> "affine_map<" + domain + " -> " + dimensions(operand.loops) + ">")
                .collect(joining(", "));
        String iterators = IntStream.range(0, extents.size())
                .mapToObj(loop -> outputs.getFirst().loops.contains(loop) ? "\"parallel\"" : "\"reduction\"")
                .collect(joining(", "));
        List<Ssa> read = windows.subList(0, inputs.size());
        List<Ssa> written = windows.subList(inputs.size(), windows.size());
        ir.line("linalg.generic {indexing_maps = [%s], iterator_types = [%s]}".formatted(maps, iterators));
        ir.line("    %souts(%s : %s) {"
                .formatted(
                        read.isEmpty() ? "" : "ins(" + Ssa.names(read) + " : " + Ssa.types(read) + ") ",
                        Ssa.names(written),
                        Ssa.types(written)));
        List<Ssa> elements = operands.stream()
                .map(operand -> ir.fresh(operand.start.element()))
                .toList();
        ir.line(elements.stream().map(value -> value + ": " + value.type()).collect(joining(", ", "^bb0(", "):")));
        ir.region("linalg.yield", () -> body.apply(elements));
        ir.line("}");
    }

    /** Inside a body, the position of one loop. */
    public static Ssa position(Ir ir, int loop) {
        return ir.convert("arith.index_cast", ir.assign(Type.INDEX, "linalg.index " + loop + " : index"), Type.I64);
    }

    private static String dimensions(List<Integer> loops) {
        return loops.stream().map(loop -> "d" + loop).collect(joining(", ", "(", ")"));
    }

    /** Sizes and strides are static, so of the descriptor's fields only the aligned pointer is ever read. */
    private static Ssa memref(Ir ir, List<Long> extents, Operand operand) {
        int rank = operand.loops.size();
        String arrays = rank == 0 ? "" : ", array<%d x i64>, array<%d x i64>".formatted(rank, rank);
        Type descriptor = new Type("!llvm.struct<(ptr, ptr, i64" + arrays + ")>", 1);
        Ssa empty = ir.assign(descriptor, "llvm.mlir.zero : " + descriptor);
        Ssa filled = ir.assign(
                descriptor, "llvm.insertvalue %s, %s[1] : %s".formatted(operand.start.address(), empty, descriptor));
        String sizes =
                operand.loops.stream().map(loop -> extents.get(loop) + "x").collect(joining());
        String layout = rank == 0 ? "" : ", strided<" + operand.strides + ">";
        Type memref = new Type("memref<" + sizes + operand.start.element() + layout + ">", 1);
        return ir.convert("builtin.unrealized_conversion_cast", filled, memref);
    }
}
