package dev.hone.codegen.mlir;

import static java.util.stream.Collectors.joining;

import dev.hone.model.Extent;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** A {@code gpu.module} of kernels. */
public final class GpuModule {
    /** What a kernel's parameter is promised to be. */
    public record Parameter(Type type, List<String> attributes) {
        /** A buffer is exclusive if, while the kernel runs, only this thread changes what it reaches through it. */
        public static Parameter buffer(int alignment, boolean exclusive) {
            String aligned = "llvm.align = " + alignment + " : i64";
            return new Parameter(GpuOperations.GLOBAL, exclusive ? List.of(aligned, "llvm.noalias") : List.of(aligned));
        }
    }

    private final MlirModule symbols = new MlirModule("kernel", true);
    private final StringBuilder kernels = new StringBuilder();

    /** Defines a kernel that is only ever launched with one block, and with one grid unless that is ranged, and returns its symbol. */
    public String kernel(
            List<Parameter> parameters, List<Extent> grid, List<Long> block, BiConsumer<Ir, List<Ssa>> body) {
        String name = symbols.newSymbol("launch");
        Ir ir = new Ir(symbols);
        List<Ssa> arguments =
                parameters.stream().map(parameter -> ir.fresh(parameter.type)).toList();
        body.accept(ir, arguments);
        ir.terminate("gpu.return", List.of());
        String list = IntStream.range(0, arguments.size())
                .mapToObj(index -> declaration(arguments.get(index), parameters.get(index).attributes))
                .collect(joining(", "));
        String knownGrid =
                grid.stream().allMatch(Extent::isFixed) ? ", known_grid_size = " + sizes(Extent.fixed(grid)) : "";
        kernels.append("gpu.func @%s(%s) kernel attributes {known_block_size = %s%s} {\n%s}\n"
                .formatted(name, list, sizes(block), knownGrid, ir.text()));
        return name;
    }

    private static String declaration(Ssa argument, List<String> attributes) {
        return argument + ": " + argument.type()
                + (attributes.isEmpty() ? "" : " {" + String.join(", ", attributes) + "}");
    }

    /** No device can launch a size that this cuts down. */
    private static String sizes(List<Long> sizes) {
        return sizes.stream()
                .map(size -> Long.toString(Math.min(size, Integer.MAX_VALUE)))
                .collect(joining(", ", "array<i32: ", ">"));
    }

    public String text() {
        return "gpu.module @kernels {\n" + symbols.text() + kernels + "}\n";
    }
}
