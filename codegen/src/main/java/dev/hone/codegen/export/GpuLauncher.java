package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.Signature;
import dev.hone.model.TensorMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Emits the functions through which a library runs its GPU kernels. They need CUDA 12 or ROCm 6, or a later one. */
public final class GpuLauncher implements Winners {
    private final MlirModule module;
    private final DriverLoader driver;
    private final String runner;

    public GpuLauncher(MlirModule module, Gpu gpu) {
        this.module = module;
        driver = new DriverLoader(module, gpu.vendor());
        runner = module.newSymbol("run");
        module.function(
                runner,
                MlirModule.Linkage.INTERNAL,
                Collections.nCopies(KernelTable.POINTERS + 4, Type.POINTER),
                this::run);
        driver.defineOpener(module);
    }

    /** The global that must hold a kernel's image and then a NUL. Its functions have the names that the launches give. */
    public static String imageSymbol(String symbol) {
        return symbol + "_image";
    }

    /**
     * Defines the internal function {@code i32 symbol(void **arguments, void *stream)}, which returns a status. Each
     * argument is a host pointer to a scalar, or a buffer's device pointer.
     */
    public void define(String symbol, GpuCode code, Signature signature) {
        module.function(symbol, MlirModule.Linkage.INTERNAL, List.of(Type.POINTER, Type.POINTER), (ir, given) -> {
            Pointer arguments = new Pointer(ir, given.getFirst(), Type.POINTER);
            int count = signature.parameters().size();
            int maps = code.launches().stream()
                    .mapToInt(launch -> launch.maps().size())
                    .max()
                    .orElse(0);
            Pointer parameters = Pointer.onStack(ir, Type.POINTER, count + 1L + maps);
            Ssa buffer = DriverLoader.nullPointer(ir);
            for (int index = 0; index < count; index++) {
                Pointer argument = arguments.plus(index);
                boolean scalar = signature.parameters().get(index).isScalar();
                parameters.plus(index).store(scalar ? argument.load() : argument.address());
                buffer = scalar ? buffer : argument.load();
            }
            bindSizes(ir, code, signature, arguments);
            Ssa scratch = Pointer.onStack(ir, Type.POINTER, 1).address();
            parameters.plus(count).store(scratch);
            for (int map = 0; map < maps; map++) {
                parameters.plus(count + 1L + map).store(MapEncoder.room(ir));
            }
            List<Ssa> operands = new ArrayList<>(List.of(buffer, parameters.address(), scratch, given.getLast()));
            operands.addAll(
                    KernelTable.of(ir, imageSymbol(symbol), code, count + 1L).pointers());
            return ir.call(runner, operands, Type.I32).getFirst();
        });
    }

    /** Each size that a launch depends on is the last parameter of its name. */
    private static void bindSizes(Ir ir, GpuCode code, Signature signature, Pointer arguments) {
        List<String> names =
                signature.parameters().stream().map(Signature.Parameter::name).toList();
        code.launches().stream()
                .flatMap(launch -> Stream.concat(
                        launch.grid().stream(), launch.maps().stream().flatMap(TensorMap::extents)))
                .flatMap(Extent::symbols)
                .map(Extent.Symbol::name)
                .distinct()
                .forEach(name -> {
                    int index = names.lastIndexOf(name);
                    ElementType type = signature.parameters().get(index).type().element();
                    Ssa size = new Pointer(ir, arguments.plus(index).load(), Type.stored(type)).load();
                    ir.sizes().bind(name, CallArguments.widen(ir, size, type));
                });
    }

    /** The stream. */
    @Override
    public List<Type> lastParameters() {
        return List.of(Type.POINTER);
    }

    /** Only a launcher can tell, since that depends on the calling thread's context. */
    @Override
    public Ssa unsupported(Ir ir) {
        return ir.constant(Type.I1, 0);
    }

    @Override
    public int alignment(ElementType element) {
        return Gpu.ALIGNMENT;
    }

    @Override
    public Ssa entry(Ir ir, String symbol) {
        return ir.addressOf(symbol);
    }

    @Override
    public Ssa call(Ir ir, ExportedFunction function, Ssa variant, Ssa entry, Ssa table, List<Ssa> last) {
        return ir.callIndirect(entry, List.of(table, last.getFirst()), Type.I32).getFirst();
    }

    private Ssa run(Ir ir, List<Ssa> operands) {
        KernelTable kernel = KernelTable.from(ir, operands.subList(4, operands.size()));
        Pointer scratch = new Pointer(ir, operands.get(2), Type.POINTER);
        FallibleSteps steps = new FallibleSteps(ir, driver);
        StreamWork work = new StreamWork(ir, steps, kernel, operands.get(1), scratch, operands.get(3));
        ModuleCache modules = new ModuleCache(ir, steps, kernel);
        UnaryOperator<Ssa> submit =
                context -> steps.untilFailure(modules.findOrLoad(context), () -> work.submit(modules));
        return steps.untilFailure(
                driver.open(ir),
                () -> new CallerContext(ir, steps).within(operands.getFirst(), modules::hasLoaded, submit));
    }
}
