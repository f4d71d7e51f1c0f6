package dev.hone.tuner.program;

import com.google.common.base.Suppliers;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.cpu.CpuLaunch;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.model.Checked;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** A launch on a GPU, where it runs as it is written. Checked mode runs on the GPU's host. */
final class GpuLaunchSchedules implements Schedules {
    private final Pipeline pipeline;
    private final Gpu gpu;

    private final CheckedLaunch checked;

    /** Made late, since code can be emitted for a GPU that cannot be emulated. */
    private final Supplier<CpuLaunch> emulated;

    GpuLaunchSchedules(Signature signature, Launch launch, GpuDevice device) {
        gpu = device.architecture();
        pipeline = new Pipeline(signature, List.of(launch), List.of());
        checked = new CheckedLaunch(signature, launch, device);
        emulated = Suppliers.memoize(() -> CpuLaunch.of(launch, device));
    }

    @Override
    public List<Knob> knobs() {
        return List.of();
    }

    @Override
    public Map<String, String> unscheduled() {
        return Map.of();
    }

    @Override
    public EmittedKernel emit(Map<String, String> configuration) {
        return GpuEmitter.emit(pipeline, gpu);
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
        // A GPU's driver gives text, and checked mode a record of words.
        if (record.type().element() == ElementType.U8) {
            printer.text(new String(record.bytes(), StandardCharsets.UTF_8));
            return;
        }
        printer.text(emulated.get().printed(record));
    }
}
