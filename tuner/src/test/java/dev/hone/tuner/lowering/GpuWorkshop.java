package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.cpu.CpuPipeline;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.model.Contents;
import dev.hone.model.Gpu;
import dev.hone.model.Outcome;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs GPU schedules on the CPU back end. */
public final class GpuWorkshop {
    private GpuWorkshop() {}

    public static EmittedKernel checked(Pipeline pipeline) {
        return new CpuPipeline(pipeline, Workshop.CPU).checked();
    }

    public static EmittedKernel plain(Pipeline pipeline) {
        return new CpuPipeline(pipeline, Workshop.CPU).plain(1);
    }

    /** With the arithmetic of a GPU's matrix cores. */
    public static CpuPipeline emulated(Pipeline pipeline, Gpu gpu) {
        return new CpuPipeline(pipeline, Workshop.CPU, gpu.matrixArithmetic());
    }

    /** That the schedule of {@code f} fits the architecture, passes checked mode, and gives the reference's result. */
    public static Pipeline assertRight(String source, Gpu gpu, Map<String, String> configuration) {
        Graph graph = Workshop.graph(source);
        Pipeline pipeline = new GpuScheduler(graph, gpu).lower(configuration);
        return assertRight(graph, pipeline, gpu, "%s%n%s %s".formatted(source, gpu, configuration));
    }

    public static Pipeline assertRight(Graph graph, Pipeline pipeline, Gpu gpu, String description) {
        assertThat(pipeline.launches()).as(description).allSatisfy(launch -> assertFits(launch.kernel(), gpu));
        EmittedKernel checked = emulated(pipeline, gpu).checked();
        Outcome outcome = Workshop.trials(
                        Workshop.problem(graph, Optional.of(gpu), new Contents.Seeded()), List.of(checked.code()))
                .getFirst();
        assertThat(outcome)
                .as(() -> description + "\n" + fault(outcome, checked))
                .isInstanceOf(Outcome.Measured.class);
        return pipeline;
    }

    /** PTX, or AMD's assembly language. */
    static String assembly(Pipeline pipeline, Gpu gpu) throws ToolFailure {
        return new GpuCompiler(Workshop.TOOLCHAIN, gpu)
                .assembly(GpuEmitter.emit(pipeline, gpu).code());
    }

    public static void assertFits(SimtKernel kernel, Gpu gpu) {
        assertThat(kernel.geometry().threads()).isBetween(1L, (long) Gpu.MAX_THREADS);
        assertThat(kernel.geometry().threads() * kernel.geometry().blocks().max())
                .isBetween(1L, (1L << Integer.SIZE) - 1);
        assertThat(sharedBytes(kernel)).isLessThanOrEqualTo(gpu.sharedBytes());
    }

    public static long sharedBytes(SimtKernel kernel) {
        return kernel.allInstructions()
                .flatMap(each -> each instanceof Instruction.Load load
                        ? Stream.of(load.address())
                        : each instanceof Instruction.Call call ? call.addresses() : Stream.empty())
                .map(Address::memory)
                .filter(memory -> memory.space() == Memory.Space.SHARED)
                .distinct()
                .mapToLong(Memory::bytes)
                .sum();
    }

    /** A trial reports only the number of the check that failed. */
    static String fault(Outcome outcome, EmittedKernel checked) {
        Matcher number = Pattern.compile("status (\\d+)").matcher(outcome.toString());
        return number.find()
                ? checked.checks().get(Integer.parseInt(number.group(1)) - 1).render()
                : "";
    }
}
