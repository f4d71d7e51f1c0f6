package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.ElementType;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuDevice;
import dev.hone.model.Library;
import dev.hone.model.Signature;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Emits a library's public functions. Each finds its shape in a table, checks the pointers and calls the winner. */
public final class Dispatcher {
    private final MlirModule module;
    private final Winners winners;
    private final ExportedFunction function;
    private final String shapes;

    private Dispatcher(MlirModule module, Winners winners, ExportedFunction function) {
        this.module = module;
        this.winners = winners;
        this.function = function;
        List<Long> sizes = function.variants().stream()
                .flatMap(variant -> ExportedFunction.sizes(variant).stream())
                .toList();
        shapes = module.table(Type.I64, sizes.isEmpty() ? List.of(0L) : sizes);
    }

    public static String emit(List<ExportedFunction> functions, Device device) {
        MlirModule module = new MlirModule("dispatch");
        Winners winners = switch (device) {
            case CpuDevice _ -> new CpuWinners(new ScratchCache(module));
            case GpuDevice gpu -> {
                GpuLauncher launcher = new GpuLauncher(module, gpu.architecture());
                functions.stream()
                        .flatMap(function -> function.variants().stream())
                        .forEach(variant -> launcher.define(
                                variant.symbol(), (GpuCode) variant.candidate().code(), variant.signature()));
                yield launcher;
            }
        };
        functions.forEach(function -> new Dispatcher(module, winners, function).emit());
        return module.text();
    }

    private void emit() {
        List<Type> parameters = new ArrayList<>();
        for (Library.Argument argument : function.arguments()) {
            parameters.add(
                    switch (argument) {
                        case Library.Argument.Size size -> Type.stored(size.type());
                        case Library.Argument.Range range -> Type.stored(range.type());
                        case Library.Argument.Parameter(int index) -> {
                            Signature.Parameter parameter =
                                    function.signature().parameters().get(index);
                            yield parameter.isScalar()
                                    ? Type.stored(parameter.type().element())
                                    : Type.POINTER;
                        }
                    });
        }
        parameters.addAll(winners.lastParameters());
        module.function(function.name(), MlirModule.Linkage.PUBLIC, parameters, (ir, arguments) -> {
            int own = function.arguments().size();
            return Status.ERROR_DEVICE_NOT_SUPPORTED.when(
                    ir,
                    winners.unsupported(ir),
                    () -> dispatch(ir, arguments.subList(0, own), arguments.subList(own, arguments.size())));
        });
        module.function(
                function.shapesFunction(), MlirModule.Linkage.PUBLIC, List.of(Type.POINTER), (ir, arguments) -> {
                    Ssa destination = arguments.getFirst();
                    ir.when(
                            ir.compare("ne", ir.convert("llvm.ptrtoint", destination, Type.I64), 0),
                            () -> new Pointer(ir, destination, Type.POINTER).store(ir.addressOf(shapes)));
                    return ir.constant(function.variants().size());
                });
    }

    private Ssa dispatch(Ir ir, List<Ssa> arguments, List<Ssa> last) {
        List<Ssa> sizes = new ArrayList<>();
        List<Ssa> buffers = new ArrayList<>();
        for (Ssa argument : arguments) {
            int position = sizes.size() + buffers.size();
            if (function.arguments().get(position) instanceof Library.Argument.Size(long _, ElementType type)) {
                sizes.add(
                        type.bytes() == Long.BYTES
                                ? argument
                                : ir.convert(type.isSigned() ? "arith.extsi" : "arith.extui", argument, Type.I64));
            } else if (argument.type().equals(Type.POINTER)) {
                buffers.add(argument);
            } else {
                Pointer scalar = Pointer.onStack(ir, argument.type(), 1);
                scalar.store(argument);
                buffers.add(scalar.address());
            }
        }
        Pointer table = Pointer.table(ir, buffers);
        List<Ssa> addresses = buffers.stream()
                .map(buffer -> ir.convert("llvm.ptrtoint", buffer, Type.I64))
                .toList();
        Ssa variant = find(ir, sizes);
        Supplier<Ssa> call = () -> winners.call(ir, function, variant, table.address(), last);
        Supplier<Ssa> ifAligned = () -> Status.ERROR_OVERLAP.when(ir, overlap(ir, variant, addresses), call);
        Supplier<Ssa> ifTuned = () -> Status.ERROR_MISALIGNED.when(ir, misaligned(ir, addresses), ifAligned);
        return Status.ERROR_SHAPE_NOT_TUNED.when(ir, ir.compare("slt", variant, 0), ifTuned);
    }

    /** The number of the variant with these sizes, or -1. */
    private Ssa find(Ir ir, List<Ssa> sizes) {
        Pointer table = new Pointer(ir, ir.addressOf(shapes), Type.I64);
        Ssa count = ir.constant(function.variants().size());
        return ir.fold(count, ir.constant(-1), (variant, found) -> {
            Pointer row = table.plus(ir.multiply(variant, sizes.size()));
            Ssa same = ir.constant(Type.I1, 1);
            for (int index = 0; index < sizes.size(); index++) {
                same = ir.and(same, ir.compare("eq", row.plus(index).load(), sizes.get(index)));
            }
            return ir.select(same, variant, found);
        });
    }

    private Ssa misaligned(Ir ir, List<Ssa> addresses) {
        Ssa fault = ir.constant(Type.I1, 0);
        for (int index = 0; index < addresses.size(); index++) {
            Ssa address = addresses.get(index);
            int lowBits = winners.alignment(function.signature().parameters().get(index)) - 1;
            fault = ir.or(fault, ir.compare("ne", ir.and(address, lowBits), 0));
            fault = ir.or(fault, ir.compare("eq", address, 0));
        }
        return fault;
    }

    private Ssa overlap(Ir ir, Ssa variant, List<Ssa> starts) {
        List<Ssa> ends = new ArrayList<>();
        for (Ssa start : starts) {
            int index = ends.size();
            ends.add(ir.add(
                    start,
                    function.lookUp(
                            ir,
                            variant,
                            each -> each.signature().all().get(index).bytes())));
        }
        Ssa fault = ir.constant(Type.I1, 0);
        for (int one = 0; one < starts.size(); one++) {
            for (int other = 0; other < one; other++) {
                if (!function.writes(one) && !function.writes(other)) {
                    continue;
                }
                Ssa meet = ir.and(
                        ir.compare("ult", starts.get(one), ends.get(other)),
                        ir.compare("ult", starts.get(other), ends.get(one)));
                fault = ir.or(fault, meet);
            }
        }
        return fault;
    }
}
