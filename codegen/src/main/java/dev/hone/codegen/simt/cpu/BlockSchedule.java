package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.cpu.CpuOptions;
import dev.hone.codegen.schedule.cpu.CpuSchedule;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.check.CheckInstrumentation;
import dev.hone.codegen.simt.check.MatrixChecks;
import dev.hone.codegen.simt.check.ReadMarks;
import dev.hone.codegen.simt.emulation.Emulation;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.model.Checked;
import dev.hone.model.Device;
import dev.hone.model.MatrixArithmetic;
import dev.hone.model.Tensor;
import java.util.List;
import java.util.Map;

/** The ways to run one launch on one CPU. All give the same result, unless the kernel has a race. */
public final class BlockSchedule {
    private static final int MAX_LANES = 64;

    private record Choice(int lanes, int parts, long unroll) {}

    private static final Choice PLAIN = new Choice(1, 1, 0);

    private final Launch written;
    private final MatrixArithmetic arithmetic;

    /** With its calls emulated. */
    private final Launch launch;

    private final Device device;
    private final int threads;
    /** Whether the order of the threads' effects matters. */
    private final boolean serial;

    /** A kernel uses no more than {@code threads}. */
    public BlockSchedule(Launch launch, Device device, int threads) {
        this(launch, device, threads, MatrixArithmetic.NEAREST);
    }

    /** For a CPU that stands in for a GPU, whose matrix cores add in some way. */
    public BlockSchedule(Launch launch, Device device, int threads, MatrixArithmetic arithmetic) {
        written = launch;
        this.arithmetic = arithmetic;
        this.launch = new Launch(Emulation.expand(launch, arithmetic), launch.arguments());
        this.device = device;
        this.threads = threads;
        serial = !new ReportTable(this.launch.kernel()).isEmpty()
                || launch.kernel()
                        .allInstructions()
                        .anyMatch(each ->
                                each instanceof Instruction.Call call && call.intrinsic() == Intrinsic.ATOMIC_ADD);
    }

    public List<Knob> knobs() {
        Choices choices = new Choices(Map.of());
        choose(choices);
        return choices.asked();
    }

    /** A knob that the configuration leaves out takes its default. */
    public EmittedKernel emit(Map<String, String> configuration) {
        return grid(configuration).emit();
    }

    GridEmitter grid(Map<String, String> configuration) {
        return grid(
                launch,
                configuration.entrySet().containsAll(CpuSchedule.UNSCHEDULED.entrySet())
                        ? PLAIN
                        : choose(new Choices(configuration)),
                false);
    }

    /** Fails at the first fault that {@link CheckInstrumentation} or {@link MatrixChecks} finds. */
    public EmittedKernel checked() {
        return checkedGrid().emit();
    }

    /** Likewise, with the further arguments that {@link Checked} describes. */
    public EmittedKernel monitored() {
        return grid(ReadMarks.add(withChecks()), PLAIN, true).emit();
    }

    GridEmitter checkedGrid() {
        return grid(withChecks(), PLAIN, false);
    }

    private Launch withChecks() {
        List<Launch.Argument> arguments = written.arguments();
        SimtKernel emulated = Emulation.expand(new Launch(MatrixChecks.add(written.kernel()), arguments), arithmetic);
        return new Launch(CheckInstrumentation.add(new Launch(emulated, arguments)), arguments);
    }

    /** The text of one print, from what the callback was given. */
    public String printed(Tensor record) {
        return new ReportTable(launch.kernel()).text(record);
    }

    private GridEmitter grid(Launch launch, Choice choice, boolean sampled) {
        return new GridEmitter(
                launch,
                choice.lanes,
                choice.parts,
                new BlockProgram.Style(MathStyle.of(device), choice.unroll),
                sampled);
    }

    /** The values on offer do not depend on the geometry, since all of a kernel's variants share them. */
    private Choice choose(Choices choices) {
        if (serial) {
            return PLAIN;
        }
        Geometry geometry = launch.kernel().geometry();
        long words = device.vectorBits() / 32;
        long lanes = Long.highestOneBit(Math.min(
                choices.number("simt.lanes", MAX_LANES, words, 2 * words, 4 * words, words / 2, 1),
                2 * geometry.threads() - 1));
        long unroll = choices.number("simt.unroll", 4096, 64, 1, 512);
        boolean loops = launch.kernel()
                .allInstructions()
                .anyMatch(each -> each instanceof Instruction.For || each instanceof Instruction.While);
        double work = (double) geometry.blocks()
                * geometry.threads()
                * launch.kernel().allInstructions().count()
                * (loops ? 8 : 1)
                / words;
        return new Choice(
                (int) lanes, new CpuOptions(device, threads, choices).threads(work, geometry.blocks()), unroll);
    }
}
