package dev.hone.tuner.program;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.Knob;
import dev.hone.model.Checked;
import dev.hone.model.Tensor;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The ways to run one program on one device. */
public interface Schedules {
    /** Takes what a running kernel prints. */
    interface Printer {
        void tensor(Tensor tensor);

        void text(String text);
    }

    List<Knob> knobs();

    /** The configuration of the plainest code: slow, and right if anything is. */
    Map<String, String> unscheduled();

    /** A knob that the configuration leaves out takes its default. */
    EmittedKernel emit(Map<String, String> configuration);

    /** With every run-time check, and for the CPU. Empty where all schedules have them anyway. */
    Optional<EmittedKernel> emitChecked();

    /** The same, as a worker needs it. */
    Optional<Checked> checked();

    /** The multiplications and additions of its matmuls, or 0 if they cannot be counted. */
    double operations();

    /** Passes on what the kernel gave to its print callback. */
    void print(Tensor record, Printer printer);
}
