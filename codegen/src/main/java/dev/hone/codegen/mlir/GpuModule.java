package dev.hone.codegen.mlir;

import static java.util.stream.Collectors.joining;

import dev.hone.model.Gpu;
import dev.hone.model.TensorMap;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** The top-level operations of some kernels. They are plain functions, since {@code mlir-translate} passes over a {@code gpu.module}. */
public final class GpuModule {
    /** What a kernel's parameter is promised to be. */
    public record Parameter(Type type, List<String> attributes) {
        /** A buffer is exclusive if, while the kernel runs, only this thread changes what it reaches through it. */
        public static Parameter buffer(int alignment, boolean exclusive) {
            String aligned = "llvm.align = " + alignment + " : i64";
            return new Parameter(GpuOperations.GLOBAL, exclusive ? List.of(aligned, "llvm.noalias") : List.of(aligned));
        }

        /** It comes by value, and the kernel has the address of the launch's own copy. */
        public static Parameter tensorMap() {
            return new Parameter(
                    Type.POINTER,
                    List.of(
                            "llvm.align = 64 : i64",
                            "llvm.byval = !llvm.array<%d x i8>".formatted(TensorMap.BYTES),
                            "nvvm.grid_constant"));
        }
    }

    private final Gpu.Vendor vendor;
    private final MlirModule symbols = new MlirModule("kernel", true);
    private final StringBuilder kernels = new StringBuilder();

    public GpuModule(Gpu.Vendor vendor) {
        this.vendor = vendor;
    }

    /** Defines a kernel that is only ever launched with some threads in a block, and some blocks in a cluster, all along x. Returns its symbol. */
    public String kernel(List<Parameter> parameters, long threads, long cluster, BiConsumer<Ir, List<Ssa>> body) {
        String name = symbols.newSymbol("launch");
        Ir ir = new Ir(symbols);
        List<Ssa> arguments =
                parameters.stream().map(parameter -> ir.fresh(parameter.type)).toList();
        body.accept(ir, arguments);
        ir.terminate("llvm.return", List.of());
        String list = IntStream.range(0, arguments.size())
                .mapToObj(index -> declaration(arguments.get(index), parameters.get(index).attributes))
                .collect(joining(", "));
        kernels.append("llvm.func @%s(%s) attributes {%s} {\n%s}\n"
                .formatted(name, list, attributes(threads, cluster), ir.text()));
        return name;
    }

    private static String declaration(Ssa argument, List<String> attributes) {
        return argument + ": " + argument.type()
                + (attributes.isEmpty() ? "" : " {" + String.join(", ", attributes) + "}");
    }

    /** No device can launch a block that this cuts down. */
    private String attributes(long threads, long cluster) {
        long limit = Math.min(threads, Integer.MAX_VALUE);
        return switch (vendor) {
            case CUDA ->
                "nvvm.kernel, nvvm.maxntid = array<i32: %d, 1, 1>".formatted(limit)
                        + (cluster == 1 ? "" : ", nvvm.cluster_dim = array<i32: %d, 1, 1>".formatted(cluster));
            case HIP ->
                "rocdl.kernel, rocdl.flat_work_group_size = \"%1$d,%1$d\", rocdl.reqd_work_group_size = array<i32: %1$d, 1, 1>"
                        .formatted(limit);
        };
    }

    public String text() {
        return symbols.text() + kernels;
    }
}
