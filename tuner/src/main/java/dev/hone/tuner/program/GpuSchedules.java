package dev.hone.tuner.program;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.gpu.GpuSchedule;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.model.Checked;
import dev.hone.model.Gpu;
import dev.hone.model.Tensor;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A tensor function's schedules on a GPU. */
record GpuSchedules(GpuSchedule schedule, Gpu gpu) implements Schedules {
    @Override
    public List<Knob> knobs() {
        return schedule.knobs();
    }

    @Override
    public Map<String, String> unscheduled() {
        return GpuSchedule.UNSCHEDULED;
    }

    @Override
    public EmittedKernel emit(Map<String, String> configuration) {
        return GpuEmitter.emit(schedule.lower(configuration), gpu);
    }

    @Override
    public Optional<EmittedKernel> emitChecked() {
        return Optional.empty();
    }

    @Override
    public Optional<Checked> checked() {
        return Optional.empty();
    }

    @Override
    public double operations() {
        return schedule.matmulOperations();
    }

    @Override
    public void print(Tensor record, Printer printer) {
        printer.tensor(record);
    }
}
