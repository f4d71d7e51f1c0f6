package dev.hone.tuner.program;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.cpu.CpuSchedule;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.cpu.BlockSchedule;
import dev.hone.codegen.simt.cpu.CpuLaunch;
import dev.hone.model.Checked;
import dev.hone.model.CpuDevice;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A launch's schedules on a CPU. */
final class BlockSchedules implements Schedules {
    private final CpuLaunch launch;
    private final BlockSchedule schedule;
    private final CheckedLaunch checked;

    BlockSchedules(Signature signature, Launch launch, CpuDevice device, int threads) {
        this.launch = CpuLaunch.of(launch, device);
        schedule = new BlockSchedule(this.launch, device, threads);
        checked = new CheckedLaunch(signature, launch, device);
    }

    @Override
    public List<Knob> knobs() {
        return schedule.knobs();
    }

    @Override
    public Map<String, String> unscheduled() {
        return CpuSchedule.UNSCHEDULED;
    }

    @Override
    public EmittedKernel emit(Map<String, String> configuration) {
        return schedule.emit(configuration);
    }

    @Override
    public Optional<EmittedKernel> emitChecked() {
        return Optional.of(checked.emit());
    }

    @Override
    public Optional<Checked> checked() {
        return Optional.of(checked.described());
    }

    @Override
    public double operations() {
        return 0;
    }

    @Override
    public void print(Tensor record, Printer printer) {
        printer.text(launch.printed(record));
    }
}
