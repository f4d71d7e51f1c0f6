package dev.hone.tuner.program;

import dev.hone.codegen.controlflow.Signatures;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.fusion.WholeCopies;
import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.Oracle;
import dev.hone.model.Reference;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.tuner.domain.KernelForm;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A tensor function's graph. */
public record TensorProgram(Graph graph) implements Program {
    @Override
    public Signature signature() {
        return Signatures.of(graph);
    }

    @Override
    public List<Extent.Symbol> sizes() {
        return graph.sizes();
    }

    @Override
    public KernelForm form() {
        return new KernelForm.Tensor(graph);
    }

    @Override
    public List<String> warnings() {
        return WholeCopies.warnings(graph).stream()
                .map(Diagnostic::renderAsWarning)
                .toList();
    }

    @Override
    public Optional<Span> print() {
        return graph.body()
                .allSteps()
                .flatMap(step -> step instanceof Step.Print print ? Stream.of(print.origin()) : Stream.empty())
                .findFirst();
    }

    @Override
    public Reference reference(Graph reference, List<Integer> arguments, Optional<Gpu> gpu) {
        return References.of(reference, arguments, graph, gpu);
    }

    @Override
    public Oracle ownOracle(Device device) {
        return reference(
                graph, IntStream.range(0, graph.parameters().size()).boxed().toList(), device);
    }

    @Override
    public ScheduleSpace on(Device device, int threads) {
        return switch (device) {
            case CpuDevice cpu -> new CpuScheduler(graph, cpu, threads);
            case GpuDevice gpu -> new GpuScheduler(Fusion.of(graph), gpu);
        };
    }

    @Override
    public Optional<CheckedLaunch> checkedOn(Device device) {
        return Optional.empty();
    }

    @Override
    public Consumer<Tensor> printingTo(Printer printer, Device device) {
        return printer::tensor;
    }
}
