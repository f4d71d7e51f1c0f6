package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.codegen.schedule.SharedKnobs;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.codegen.schedule.cpu.CpuOptions;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.model.CpuDevice;
import java.util.List;
import java.util.Map;

/** The ways to run one launch on at most some threads of a CPU. All give the same result, unless the kernel has a race. */
public record BlockScheduler(CpuLaunch launch, CpuDevice device, int threads) implements ScheduleSpace {
    private static final int MAX_LANES = 64;

    @Override
    public List<Tunable> knobs() {
        return SharedKnobs.offeredBy(this::choose);
    }

    @Override
    public Map<String, String> unscheduled() {
        return CpuScheduler.UNSCHEDULED;
    }

    @Override
    public EmittedKernel emit(Map<String, String> configuration) {
        return grid(configuration).emit();
    }

    GridEmitter grid(Map<String, String> configuration) {
        return isUnscheduled(configuration) ? launch.plainGrid() : choose(Choices.of(configuration));
    }

    /** The values on offer do not depend on the geometry, since all of a kernel's variants share them. */
    private GridEmitter choose(Choices choices) {
        if (launch.reports()
                || launch.written().calls(Intrinsic.ATOMIC_ADD).findAny().isPresent()) {
            // The order of the threads' effects matters.
            return launch.plainGrid();
        }
        Geometry geometry = launch.emulated().geometry();
        long words = device.vectorBits() / 32;
        long lanes = Long.highestOneBit(Math.min(
                choices.count(Knobs.SIMT_LANES, MAX_LANES, words, 2 * words, 4 * words, words / 2, 1),
                2 * geometry.threads() - 1));
        long unroll = choices.count(Knobs.SIMT_UNROLL, 4096, 64, 1, 512);
        boolean loops = launch.emulated()
                .allInstructions()
                .anyMatch(each -> each instanceof Instruction.For || each instanceof Instruction.While);
        double work = (double) geometry.blocks().typical()
                * geometry.threads()
                * launch.emulated().allInstructions().count()
                * (loops ? 8 : 1)
                / words;
        return launch.grid(
                (int) lanes,
                new CpuOptions(device, threads, choices)
                        .threads(work, Math.max(1, geometry.blocks().typical())),
                unroll);
    }
}
