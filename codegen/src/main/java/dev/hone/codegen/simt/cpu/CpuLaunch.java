package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.check.CheckInstrumentation;
import dev.hone.codegen.simt.check.MatrixChecks;
import dev.hone.codegen.simt.check.ReadMarks;
import dev.hone.codegen.simt.emulation.Emulation;
import dev.hone.codegen.simt.warp.Barriers;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Checked;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.GpuDevice;
import dev.hone.model.MatrixArithmetic;
import dev.hone.model.Tensor;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;

/** A launch as a CPU runs it with no schedule: one thread of one block at a time, with or without checks. */
public final class CpuLaunch {
    private static final int WARP = 32;
    private static final int WAVE = 64;
    private static final Set<Intrinsic> SHUFFLES =
            Set.of(Intrinsic.SHUFFLE, Intrinsic.SHUFFLE_UP, Intrinsic.SHUFFLE_DOWN, Intrinsic.SHUFFLE_XOR);

    private final Launch written;
    private final MathStyle math;
    private final MatrixArithmetic arithmetic;

    /** The width of a wave, unless the whole block reaches the same barriers. */
    private final OptionalInt wave;

    /** With its calls emulated. */
    private final Launch emulated;

    private final boolean reports;

    CpuLaunch(Launch launch, MathStyle math, MatrixArithmetic arithmetic) {
        this(launch, math, arithmetic, isForNvidia(launch.kernel()) ? WARP : WAVE);
    }

    private CpuLaunch(Launch launch, MathStyle math, MatrixArithmetic arithmetic, int width) {
        written = launch;
        this.math = math;
        this.arithmetic = arithmetic;
        SimtKernel kernel = launch.kernel();
        SimtKernel expanded = Emulation.expand(launch, arithmetic);
        reports = !new ReportTable(expanded).isEmpty();
        // A warp that waits for an mbarrier lets the others run.
        wave = Barriers.areUniform(kernel)
                        && kernel.calls(Intrinsic.AWAIT_PHASE).findAny().isEmpty()
                ? OptionalInt.empty()
                : OptionalInt.of(kernel.all(Instruction.Call.class).anyMatch(CpuLaunch::spansWave) ? WAVE : width);
        if (wave.isPresent()) {
            Launch guarded = new Launch(Barriers.checkWaves(kernel, wave.getAsInt()), launch.arguments());
            expanded = Emulation.expand(guarded, arithmetic);
        }
        emulated = new Launch(expanded, launch.arguments());
    }

    /** For a GPU, the code is the same on every host, and has that GPU's waves and its matrix cores' sums. */
    public static CpuLaunch of(Launch launch, Device device) {
        return switch (device) {
            case CpuDevice cpu -> new CpuLaunch(launch, MathStyle.of(cpu), MatrixArithmetic.NEAREST);
            case GpuDevice gpu ->
                new CpuLaunch(
                        launch,
                        MathStyle.POLYNOMIAL,
                        gpu.architecture().matrixArithmetic(),
                        gpu.architecture().warp());
        };
    }

    private static boolean isForNvidia(SimtKernel kernel) {
        return kernel.allInstructions()
                        .anyMatch(each -> MatrixChecks.requiredLanes(each).orElse(0) == WARP)
                && kernel.all(Instruction.Call.class).noneMatch(CpuLaunch::hasComputedWidth);
    }

    private static boolean hasComputedWidth(Instruction.Call call) {
        return SHUFFLES.contains(call.intrinsic()) && !(call.operands().getLast() instanceof Term.Constant);
    }

    /** Whether a call exchanges values between the halves of a wave, which then cannot run apart. */
    private static boolean spansWave(Instruction.Call call) {
        if (SHUFFLES.contains(call.intrinsic())) {
            return call.operands().getLast() instanceof Term.Constant width && width.bits() > WARP;
        }
        return call.intrinsic() == Intrinsic.READ_FIRST_LANE
                || call.intrinsic() == Intrinsic.DATA_PARALLEL_MOVE
                || MatrixChecks.requiredLanes(call).orElse(0) == WAVE;
    }

    /** Whether the kernel prints or has checks of its own, which a split wave is not. */
    boolean reports() {
        return reports;
    }

    SimtKernel written() {
        return written.kernel();
    }

    SimtKernel emulated() {
        return emulated.kernel();
    }

    public EmittedKernel plain() {
        return plainGrid().emit();
    }

    /** Fails at the first fault that {@link CheckInstrumentation} or {@link MatrixChecks} finds. */
    public EmittedKernel checked() {
        return checkedGrid().emit();
    }

    /** Likewise, with the further arguments that {@link Checked} describes. */
    public EmittedKernel monitored() {
        return serialGrid(ReadMarks.add(withChecks()), true).emit();
    }

    /** The text of one print, from what the callback was given. */
    public String printed(Tensor record) {
        return new ReportTable(emulated()).text(record);
    }

    GridEmitter grid(int lanes, int parts, long unroll) {
        return new GridEmitter(
                emulated,
                Math.min(lanes, wave.orElse(lanes)),
                parts,
                new BlockProgram.Style(math, unroll, wave),
                false);
    }

    GridEmitter plainGrid() {
        return serialGrid(emulated, false);
    }

    GridEmitter checkedGrid() {
        return serialGrid(withChecks(), false);
    }

    private GridEmitter serialGrid(Launch launch, boolean sampled) {
        return new GridEmitter(launch, 1, 1, new BlockProgram.Style(math, 0, wave), sampled);
    }

    private Launch withChecks() {
        List<Launch.Argument> arguments = written.arguments();
        SimtKernel expanded = Emulation.expand(new Launch(MatrixChecks.add(written()), arguments), arithmetic);
        return new Launch(CheckInstrumentation.add(new Launch(expanded, arguments), wave), arguments);
    }
}
