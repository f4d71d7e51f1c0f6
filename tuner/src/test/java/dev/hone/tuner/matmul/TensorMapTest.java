package dev.hone.tuner.matmul;

import static dev.hone.tuner.matmul.GpuMatmulTest.configuration;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.controlflow.Signatures;
import dev.hone.codegen.export.Dispatcher;
import dev.hone.codegen.export.ExportedFunction;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.model.Candidate;
import dev.hone.model.Device;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.Job;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.model.TensorMap;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.lowering.RangedCase;
import dev.hone.tuner.plan.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

/** The runner and an exported library each encode tensor maps for the sizes of a call, on the driver's double. */
class TensorMapTest {
    @Test
    void oneMapLiesInScratchMemoryAndOneWithinAnArgument() {
        RangedCase ranged = RangedCase.of("""
                func f(x: bf16[T, 16], w: bf16[2, 16, 24]) -> bf16[T, 24] {
                    return matmul(cast(sin(x), dtype=bf16), w[1])
                }""", "T=1-200");
        GpuCode code = (GpuCode) new GpuScheduler(ranged.graph(), Gpu.SM_90)
                .emit(configuration("wgmma=true rows=64"))
                .code();
        assertThat(code.launches().getLast().maps()).extracting(TensorMap::slot).containsExactly(4, 1);
        Candidate candidate = new Candidate("tma", code);
        Problem problem = ranged.problem(List.of(70L), Optional.of(Gpu.SM_90));
        List<Library.Variant> variants = List.of(new Library.Variant(
                "winner",
                candidate,
                "hone_f",
                Signatures.of(ranged.graph()),
                List.of(
                        new Library.Argument.Range(ranged.sizes().getFirst(), ElementType.I64),
                        new Library.Argument.Parameter(0),
                        new Library.Argument.Parameter(1),
                        new Library.Argument.Parameter(2)),
                List.of(new Library.Check(problem, Map.of("T", 70L)))));

        Toolchain toolchain = DriverDouble.toolchain();
        Device card = Target.local(toolchain, "cuda", OptionalInt.empty(), Workshop.TIME)
                .device();
        String dispatcher = Dispatcher.emit(
                List.of(new ExportedFunction(
                        "hone_f", variants, List.of(variants.getFirst().box()))),
                card);
        List<Report> reports = new ArrayList<>();
        try (Machine machine = new Machine(toolchain, card)) {
            machine.perform(
                    new Job.Measure(problem, List.of(candidate), Optional.empty(), Workshop.TIME, Workshop.TIMEOUT),
                    reports::add);
            machine.perform(
                    new Job.Link(new Library(LibraryName.DEFAULT, dispatcher, variants), Workshop.TIMEOUT),
                    reports::add);
        }
        assertThat(((Report.Trial) reports.getFirst()).outcome()).isInstanceOf(Outcome.Measured.class);
        assertThat(reports.getLast()).isInstanceOf(Report.Linked.class);
    }
}
