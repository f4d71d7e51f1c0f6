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

/** The ways to run one launch on one CPU. All give the same result, unless the kernel has a race. */
public final class BlockSchedule implements ScheduleSpace {
    private static final int MAX_LANES = 64;

    private final CpuLaunch launch;
    private final CpuDevice device;
    private final int threads;
    /** Whether the order of the threads' effects matters. */
    private final boolean serial;

    /** A kernel uses no more than {@code threads}. */
    public BlockSchedule(CpuLaunch launch, CpuDevice device, int threads) {
        this.launch = launch;
        this.device = device;
        this.threads = threads;
        serial = !new ReportTable(launch.emulated()).isEmpty()
                || launch.written().calls(Intrinsic.ATOMIC_ADD).findAny().isPresent();
    }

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
        if (serial) {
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
        double work = (double) geometry.blocks()
                * geometry.threads()
                * launch.emulated().allInstructions().count()
                * (loops ? 8 : 1)
                / words;
        return launch.grid(
                (int) lanes, new CpuOptions(device, threads, choices).threads(work, geometry.blocks()), unroll);
    }
}
