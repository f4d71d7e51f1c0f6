package dev.hone.tuner.program;

import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.frontend.graph.Graph;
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
import java.util.stream.Stream;

/** A kernel with a value for every constant. */
public sealed interface Program permits TensorProgram, SimtProgram {
    Signature signature();

    /** The ranged sizes that a call gives, which are the signature's last parameters. */
    default List<Extent.Symbol> sizes() {
        return List.of();
    }

    /** The numbers at whose multiples its source may change course, whatever its schedule. */
    default Stream<Long> tiles() {
        return Stream.empty();
    }

    KernelForm form();

    /** Each with its position. */
    List<String> warnings();

    /** Where it first prints, if it does. */
    Optional<Span> print();

    /** What candidates are checked against, given a reference's graph and the input that feeds each of its parameters. */
    default Reference reference(Graph graph, List<Integer> arguments, Device device) {
        return switch (device) {
            case CpuDevice _ -> reference(graph, arguments, Optional.empty());
            case GpuDevice gpu -> reference(graph, arguments, Optional.of(gpu.architecture()));
        };
    }

    Reference reference(Graph graph, List<Integer> arguments, Optional<Gpu> gpu);

    /** What candidates are checked against when this is the default, and there is no reference. */
    Oracle ownOracle(Device device);

    /** The ways to run it with at most some threads. */
    ScheduleSpace on(Device device, int threads);

    /** With every run-time check. Empty where all schedules have them anyway. */
    Optional<CheckedLaunch> checkedOn(Device device);

    /** The kernel's print callback. */
    Consumer<Tensor> printingTo(Printer printer, Device device);
}
