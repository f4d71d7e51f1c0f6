package dev.hone.tuner.simt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.check.GlobalRaces;
import dev.hone.codegen.simt.cpu.BlockScheduler;
import dev.hone.codegen.simt.cpu.CpuLaunch;
import dev.hone.frontend.ave.AveFile;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.model.Code;
import dev.hone.model.CpuCode;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.runner.Reply;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A launch on given arguments, run on the real toolchain. A scalar is a tensor with no dimensions. */
public record Launches(SimtKernel kernel, List<Tensor> arguments) {
    /** A launch of a function in the whole text of an Ave file, which must have no errors. */
    public static Launches of(
            String source, String function, Map<String, Scalar> bindings, Geometry geometry, Tensor... arguments) {
        AveFile file = AveFile.parse(new Source("kernel.py", source));
        assertThat(file.diagnostics()).map(Diagnostic::render).isEmpty();
        return new Launches(file.specialize(function, bindings, geometry), List.of(arguments));
    }

    public static Geometry geometry(long blocks, long threads) {
        return Geometry.of(List.of(blocks, 1L, 1L), List.of(threads, 1L, 1L));
    }

    /** What every argument holds after the default schedule has run. */
    public List<Tensor> run() {
        return run(Map.of());
    }

    public List<Tensor> run(Map<String, String> configuration) {
        return succeeded(schedule().emit(configuration));
    }

    /** Likewise in checked mode, which must find no fault. */
    public List<Tensor> runChecked() {
        return succeeded(checked());
    }

    /** What checked mode reports, as {@code LINE: MESSAGE}. */
    public Optional<String> fault() {
        EmittedKernel checked = checked();
        Result result = execute(checked, new StringBuilder());
        if (result.status == 0) {
            return Optional.empty();
        }
        Diagnostic check = checked.checks().get(result.status - 1);
        String message = Pattern.compile("\\{(\\d)}")
                .matcher(check.message())
                .replaceAll(match -> result.details.elements().text(Integer.parseInt(match.group(1))));
        return Optional.of(check.span().line() + ": " + message);
    }

    public String printed() {
        StringBuilder text = new StringBuilder();
        execute(schedule().emit(Map.of()), text);
        return text.toString();
    }

    private EmittedKernel checked() {
        return new Launches(GlobalRaces.add(launch()), arguments).onCpu().checked();
    }

    private CpuLaunch onCpu() {
        return CpuLaunch.of(launch(), Workshop.CPU);
    }

    private BlockScheduler schedule() {
        return new BlockScheduler(onCpu(), Workshop.CPU, Workshop.TARGET.threads());
    }

    private Launch launch() {
        List<Launch.Argument> slots = IntStream.range(0, arguments.size())
                .mapToObj(slot -> Launch.Argument.of(slot, arguments.get(slot).type()))
                .toList();
        return new Launch(kernel, slots);
    }

    private List<Tensor> succeeded(EmittedKernel emitted) {
        Result result = execute(emitted, new StringBuilder());
        assertThat(result.status)
                .as(() -> emitted.checks().get(result.status - 1).render())
                .isZero();
        return result.buffers;
    }

    private record Result(int status, List<Tensor> buffers, Tensor details) {}

    /** Wraps the kernel in one that copies each input to an output, runs on those, and returns the details too. */
    private Result execute(EmittedKernel emitted, StringBuilder text) {
        int count = arguments.size();
        TensorType details = TensorType.of(ElementType.I64, 8);
        MlirModule module = new MlirModule("kernel_wrapper");
        module.function("kernel", MlirModule.Linkage.PUBLIC, List.of(Type.POINTER, Type.POINTER), (ir, pointers) -> {
            Pointer table = new Pointer(ir, pointers.getFirst(), Type.POINTER);
            Pointer outputs = table.plus(count + 1);
            for (int index = 0; index < count; index++) {
                copy(
                        ir,
                        table.plus(index).load(),
                        outputs.plus(index).load(),
                        arguments.get(index).type());
            }
            Ssa status = ir.call("kernel_launch", List.of(outputs.address(), pointers.getLast()), Type.I32)
                    .getFirst();
            copy(ir, pointers.getLast(), table.plus(count).load(), details);
            return status;
        });
        Code code = Workshop.handwritten(
                CpuCode.module(Map.of("kernel_launch", (CpuCode) emitted.code())) + module.text(),
                emitted.code().scratchBytes());
        List<TensorType> outputs = Stream.concat(
                        Stream.of(details), arguments.stream().map(Tensor::type))
                .toList();
        CpuLaunch launch = onCpu();
        Reply.Ran ran = Workshop.MACHINE.run(
                code, arguments, outputs, emitted.printed(), record -> text.append(launch.printed(record)));
        return new Result(
                ran.status(), ran.outputs().subList(1, count + 1), ran.outputs().getFirst());
    }

    private static void copy(Ir ir, Ssa from, Ssa to, TensorType type) {
        ir.loop(
                ir.constant(0),
                ir.constant(type.bytes()),
                1,
                index -> new Pointer(ir, to, Type.I8)
                        .plus(index)
                        .store(new Pointer(ir, from, Type.I8).plus(index).load()));
    }
}
