package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.check.CheckInstrumentation;
import dev.hone.codegen.simt.check.MatrixChecks;
import dev.hone.codegen.simt.check.ReadMarks;
import dev.hone.codegen.simt.emulation.Emulation;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.model.Checked;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.GpuDevice;
import dev.hone.model.MatrixArithmetic;
import dev.hone.model.Tensor;
import java.util.List;

/** A launch as a CPU runs it with no schedule: one thread of one block at a time, with or without checks. */
public final class CpuLaunch {
    private final Launch written;
    private final MathStyle math;
    private final MatrixArithmetic arithmetic;

    /** With its calls emulated. */
    private final Launch emulated;

    CpuLaunch(Launch launch, MathStyle math, MatrixArithmetic arithmetic) {
        written = launch;
        this.math = math;
        this.arithmetic = arithmetic;
        emulated = new Launch(Emulation.expand(launch, arithmetic), launch.arguments());
    }

    /** For a GPU, the code is the same on every host, and adds as the GPU's matrix cores do. */
    public static CpuLaunch of(Launch launch, Device device) {
        return switch (device) {
            case CpuDevice cpu -> new CpuLaunch(launch, MathStyle.of(cpu), MatrixArithmetic.NEAREST);
            case GpuDevice gpu ->
                new CpuLaunch(launch, MathStyle.POLYNOMIAL, gpu.architecture().matrixArithmetic());
        };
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
        return new GridEmitter(emulated, lanes, parts, new BlockProgram.Style(math, unroll), false);
    }

    GridEmitter plainGrid() {
        return serialGrid(emulated, false);
    }

    GridEmitter checkedGrid() {
        return serialGrid(withChecks(), false);
    }

    private GridEmitter serialGrid(Launch launch, boolean sampled) {
        return new GridEmitter(launch, 1, 1, new BlockProgram.Style(math, 0), sampled);
    }

    private Launch withChecks() {
        List<Launch.Argument> arguments = written.arguments();
        SimtKernel expanded = Emulation.expand(new Launch(MatrixChecks.add(written()), arguments), arithmetic);
        return new Launch(CheckInstrumentation.add(new Launch(expanded, arguments)), arguments);
    }
}
