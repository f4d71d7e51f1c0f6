package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuDevice;
import dev.hone.model.Library;
import dev.hone.model.Signature;
import dev.hone.model.SizeBounds;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Emits a library's public functions. Each finds the variant for its sizes, checks the pointers and calls the winner. */
public final class Dispatcher {
    private final MlirModule module;
    private final Winners winners;
    private final ExportedFunction function;

    private Dispatcher(MlirModule module, Winners winners, ExportedFunction function) {
        this.module = module;
        this.winners = winners;
        this.function = function;
    }

    public static String emit(List<ExportedFunction> functions, Device device) {
        MlirModule module = new MlirModule("dispatch");
        Winners winners = switch (device) {
            case CpuDevice _ -> new CpuWinners(new ScratchCache(module));
            case GpuDevice gpu -> {
                GpuLauncher launcher = new GpuLauncher(module, gpu.architecture());
                functions.stream()
                        .flatMap(function -> Library.withDistinctCode(function.variants()).stream())
                        .forEach(variant -> launcher.define(
                                variant.symbol(), (GpuCode) variant.candidate().code(), variant.signature()));
                yield launcher;
            }
        };
        functions.forEach(function -> new Dispatcher(module, winners, function).emit());
        return module.text();
    }

    private void emit() {
        int own = function.arguments().size();
        List<Type> parameters = Stream.concat(
                        IntStream.range(0, own).mapToObj(this::type), winners.lastParameters().stream())
                .toList();
        module.function(
                function.name(),
                MlirModule.Linkage.PUBLIC,
                parameters,
                (ir, arguments) -> Status.ERROR_DEVICE_NOT_SUPPORTED.when(
                        ir,
                        winners.unsupported(ir),
                        () -> dispatch(ir, arguments.subList(0, own), arguments.subList(own, arguments.size()))));
        list(
                Library.SHAPES,
                function.exact().stream().map(Library.Variant::box).toList(),
                size -> Stream.of(size.min()));
        if (!function.ranges().isEmpty()) {
            list(Library.RANGES, function.ranges(), size -> Stream.of(size.min(), size.max(), size.multipleOf()));
        }
    }

    private Type type(int position) {
        if (function.arguments().get(position) instanceof Library.Argument.Dispatched size) {
            return Type.stored(size.type());
        }
        Signature.Parameter parameter = function.variants().getFirst().parameterAt(position);
        return parameter.isScalar() ? Type.stored(parameter.type().element()) : Type.POINTER;
    }

    /** Defines a function that counts some boxes, and points its argument at a table with a row for each. */
    private void list(String suffix, List<List<SizeBounds>> boxes, Function<SizeBounds, Stream<Long>> cells) {
        List<Long> numbers = boxes.stream().flatMap(List::stream).flatMap(cells).toList();
        String table = module.table(Type.I64, numbers.isEmpty() ? List.of(0L) : numbers);
        module.function(function.name() + suffix, MlirModule.Linkage.PUBLIC, List.of(Type.POINTER), (ir, arguments) -> {
            Ssa destination = arguments.getFirst();
            ir.when(
                    ir.compare("ne", ir.convert("llvm.ptrtoint", destination, Type.I64), 0),
                    () -> new Pointer(ir, destination, Type.POINTER).store(ir.addressOf(table)));
            return ir.constant(boxes.size());
        });
    }

    private Ssa dispatch(Ir ir, List<Ssa> given, List<Ssa> last) {
        CallArguments arguments = new CallArguments(ir, function, given);
        List<Library.Variant> variants = function.variants();
        List<Ssa> found = new VariantTree(
                        ir,
                        arguments.sizes(),
                        variants.stream().map(Library.Variant::box).toList(),
                        number -> List.of(
                                ir.constant(number),
                                winners.entry(ir, variants.get(number).symbol())),
                        List.of(ir.constant(-1), DriverLoader.nullPointer(ir)))
                .find();
        Ssa variant = found.getFirst();
        Supplier<Ssa> call = () -> winners.call(ir, function, variant, found.getLast(), arguments.table(), last);
        Supplier<Ssa> ifAligned =
                () -> Status.ERROR_OVERLAP.when(ir, overlap(ir, arguments, arguments.passTo(variant)), call);
        Supplier<Ssa> ifTuned = () -> Status.ERROR_MISALIGNED.when(ir, misaligned(ir, arguments), ifAligned);
        return Status.ERROR_SHAPE_NOT_TUNED.when(ir, ir.compare("slt", variant, 0), ifTuned);
    }

    private Ssa misaligned(Ir ir, CallArguments arguments) {
        Ssa fault = ir.constant(Type.I1, 0);
        for (CallArguments.Buffer buffer : arguments.buffers()) {
            int lowBits = winners.alignment(buffer.element()) - 1;
            fault = ir.or(fault, ir.compare("ne", ir.and(buffer.start(), lowBits), 0));
            fault = ir.or(fault, ir.compare("eq", buffer.start(), 0));
        }
        return fault;
    }

    private static Ssa overlap(Ir ir, CallArguments arguments, List<Ssa> bytes) {
        List<CallArguments.Buffer> buffers = arguments.buffers();
        List<Ssa> ends = new ArrayList<>();
        buffers.forEach(buffer -> ends.add(ir.add(buffer.start(), bytes.get(ends.size()))));
        Ssa fault = ir.constant(Type.I1, 0);
        for (int one = 0; one < buffers.size(); one++) {
            for (int other = 0; other < one; other++) {
                if (buffers.get(one).written() || buffers.get(other).written()) {
                    Ssa meet = ir.and(
                            ir.compare("ult", buffers.get(one).start(), ends.get(other)),
                            ir.compare("ult", buffers.get(other).start(), ends.get(one)));
                    fault = ir.or(fault, meet);
                }
            }
        }
        return fault;
    }
}
