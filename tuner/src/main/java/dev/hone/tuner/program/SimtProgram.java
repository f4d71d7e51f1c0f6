package dev.hone.tuner.program;

import com.google.common.base.Suppliers;
import com.google.common.collect.Streams;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.cpu.BlockScheduler;
import dev.hone.codegen.simt.cpu.CpuLaunch;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.frontend.ave.form.SizeFolding;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Span;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.Oracle;
import dev.hone.model.Reference;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.domain.KernelForm;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A launch of a SIMT kernel. The signature has a parameter for each of the kernel's, in the same order. */
public record SimtProgram(SimtKernel kernel, Signature signature) implements Program {
    @Override
    public List<Extent.Symbol> sizes() {
        return kernel.parameters().stream()
                .filter(SimtKernel.SizeParameter.class::isInstance)
                .map(size -> ((SimtKernel.SizeParameter) size).symbol())
                .toList();
    }

    /** The sides of its block, its loops' constant steps, and the numbers that it divides a size by or compares one with. */
    @Override
    public Stream<Long> tiles() {
        Stream<Term> grid = kernel.geometry().grid().stream().map(Term::of);
        Stream<Long> steps = kernel.all(Instruction.For.class)
                .flatMap(loop -> TermFolding.integer(loop.step()).stream().boxed());
        Stream<Long> edges = Stream.concat(grid, kernel.allInstructions().flatMap(Instruction::terms))
                .flatMap(SimtProgram::edges);
        return Streams.concat(kernel.geometry().block().stream(), steps, edges)
                .filter(tile -> tile > 1 && tile <= Integer.MAX_VALUE)
                .distinct();
    }

    private static Stream<Long> edges(Term term) {
        return switch (term) {
            case Term.Size(Extent size) ->
                size.terms().stream()
                        .flatMap(each -> each.factors().stream())
                        .flatMap(atom -> atom instanceof Extent.Quotient quotient
                                ? Stream.of(quotient.divisor().typical())
                                : Stream.empty());
            case Term.Apply apply -> {
                boolean testsSize = apply.op().isComparison()
                        && apply.operands().stream().map(SizeFolding::extent).allMatch(Optional::isPresent);
                yield apply.operands().stream()
                        .flatMap(operand -> Stream.concat(
                                edges(operand),
                                TermFolding.integer(operand).stream().boxed().filter(_ -> testsSize)));
            }
            default -> Stream.empty();
        };
    }

    @Override
    public KernelForm form() {
        return new KernelForm.Simt(launch());
    }

    @Override
    public List<String> warnings() {
        return kernel.warnings();
    }

    @Override
    public Optional<Span> print() {
        return kernel.all(Instruction.Print.class)
                .map(Instruction.Print::origin)
                .findFirst();
    }

    @Override
    public Reference reference(Graph graph, List<Integer> arguments, Optional<Gpu> gpu) {
        return References.of(graph, arguments, graph, gpu);
    }

    @Override
    public Oracle ownOracle(Device device) {
        boolean onlyDoubles = signature.all().stream()
                .map(TensorType::element)
                .filter(ElementType::isFloat)
                .allMatch(ElementType.F64::equals);
        double rounding = Math.scalb(1.0, -(onlyDoubles ? ElementType.F64 : ElementType.F32).precision());
        return new Oracle.Baseline(
                new CheckedLaunch(signature, launch(), device).described(),
                CpuLaunch.of(launch(), device).plain().code(),
                new Reference.Traits(false, false, true, rounding, longestSum(), fewestExtrema(), 1));
    }

    /** An output that is smaller than an input may be its maximum. */
    private long fewestExtrema() {
        return signature.outputs().stream()
                .mapToLong(TensorType::count)
                .filter(count -> signature.inputs().stream().anyMatch(input -> input.count() > count))
                .min()
                .orElse(0);
    }

    /** A guess from the buffers alone: a sum may run along any axis, or over all that one output stands for. */
    private long longestSum() {
        long minOutputs =
                signature.outputs().stream().mapToLong(TensorType::count).min().orElse(1);
        return signature.inputs().stream()
                .mapToLong(input -> {
                    // A flat buffer often holds a matrix.
                    long axis = input.rank() > 1
                            ? Collections.max(input.shape())
                            : (long) Math.sqrt((double) input.count());
                    return Math.max(axis, input.count() / minOutputs);
                })
                .max()
                .orElse(1);
    }

    public Launch launch() {
        List<Launch.Argument> arguments = IntStream.range(
                        0, signature.parameters().size())
                .mapToObj(slot -> Launch.Argument.of(
                        slot, signature.parameters().get(slot).type()))
                .toList();
        return new Launch(kernel, arguments);
    }

    @Override
    public ScheduleSpace on(Device device, int threads) {
        return switch (device) {
            case CpuDevice cpu -> new BlockScheduler(CpuLaunch.of(launch(), cpu), cpu, threads);
            case GpuDevice gpu ->
                new AsWritten(new Pipeline(signature, List.of(launch()), List.of()), gpu.architecture());
        };
    }

    @Override
    public Optional<CheckedLaunch> checkedOn(Device device) {
        return Optional.of(new CheckedLaunch(signature, launch(), device));
    }

    @Override
    public Consumer<Tensor> printingTo(Printer printer, Device device) {
        // Made late, since a GPU can run code that cannot be emulated.
        Supplier<CpuLaunch> emulated = Suppliers.memoize(() -> CpuLaunch.of(launch(), device));
        // A GPU's driver gives text, and code for a CPU a record of words.
        return record -> printer.text(
                record.type().element() == ElementType.U8
                        ? new String(record.bytes(), StandardCharsets.UTF_8)
                        : emulated.get().printed(record));
    }

    /** On a GPU, a launch has no knobs. */
    private record AsWritten(Pipeline pipeline, Gpu gpu) implements ScheduleSpace {
        @Override
        public List<Tunable> knobs() {
            return List.of();
        }

        @Override
        public Map<String, String> unscheduled() {
            return Map.of();
        }

        @Override
        public EmittedKernel emit(Map<String, String> configuration) {
            KnobNames.requireKnobs(configuration.keySet());
            return GpuEmitter.emit(pipeline, gpu);
        }
    }
}
