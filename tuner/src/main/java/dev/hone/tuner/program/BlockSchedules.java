package dev.hone.tuner.program;

import com.google.common.base.Suppliers;
import com.google.common.hash.Hashing;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.cpu.CpuSchedule;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.check.FreshMemory;
import dev.hone.codegen.simt.check.GlobalRaces;
import dev.hone.codegen.simt.cpu.BlockSchedule;
import dev.hone.codegen.simt.emulation.Emulation;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.Checked;
import dev.hone.model.Device;
import dev.hone.model.Gpu;
import dev.hone.model.MatrixArithmetic;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.tuner.domain.Domains;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A launch's schedules on a CPU. */
final class BlockSchedules implements Schedules {
    /** A GPU's checked code must suit any host, and be the same for all. */
    private static final Device HOST = new Device("cpu-generic", "", "generic", "", 128, 16, 32 << 10, 512 << 10);

    private final Signature signature;
    private final Launch launch;
    private final Device device;
    private final MatrixArithmetic arithmetic;
    private final BlockSchedule schedule;
    private final Supplier<Checked> checked = Suppliers.memoize(this::describeChecked);

    /** For a GPU, these run on its host, and emulate its matrix cores. */
    BlockSchedules(Signature signature, Launch launch, Device device, int threads) {
        this.signature = signature;
        this.launch = launch;
        this.device = device.gpu().isPresent() ? HOST : device;
        arithmetic = device.gpu().map(Gpu::matrixArithmetic).orElse(MatrixArithmetic.NEAREST);
        schedule = new BlockSchedule(launch, this.device, threads, arithmetic);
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
        return Optional.of(watched(launch.kernel()).checked());
    }

    @Override
    public Optional<Checked> checked() {
        return Optional.of(checked.get());
    }

    @Override
    public double operations() {
        return 0;
    }

    @Override
    public void print(Tensor record, Printer printer) {
        printer.text(schedule.printed(record));
    }

    /** With what finds races on buffers, and reads of memory that an earlier block left. */
    private BlockSchedule watched(SimtKernel kernel) {
        return new BlockSchedule(
                new Launch(
                        GlobalRaces.add(new Launch(FreshMemory.add(kernel), launch.arguments())), launch.arguments()),
                device,
                1,
                arithmetic);
    }

    /** Checked code holds line numbers, and a new comment must not make stored results stale. */
    private Checked describeChecked() {
        EmittedKernel emitted = watched(launch.kernel()).monitored();
        SimtKernel unplaced = launch.kernel()
                .withBody(Instruction.rewrite(launch.kernel().body(), each -> List.of(withoutPosition(each))));
        String key = Hashing.sha256()
                .hashString(watched(unplaced).monitored().code().toString(), StandardCharsets.UTF_8)
                .toString();
        return new Checked(
                key,
                emitted.code(),
                emitted.checks().stream().map(BlockSchedules::fault).toList(),
                launch.kernel().geometry().blocks(),
                Domains.isDataDependent(Emulation.expand(launch), signature));
    }

    private static Instruction withoutPosition(Instruction instruction) {
        return switch (instruction) {
            case Instruction.Load load -> new Instruction.Load(load.results(), load.address(), Span.NOWHERE);
            case Instruction.Store store -> new Instruction.Store(store.values(), store.address(), Span.NOWHERE);
            case Instruction.Call call ->
                new Instruction.Call(
                        call.intrinsic(),
                        call.results(),
                        call.operands(),
                        call.immediates(),
                        call.address(),
                        Span.NOWHERE);
            case Instruction.Declare _,
                    Instruction.Assign _,
                    Instruction.If _,
                    Instruction.For _,
                    Instruction.While _,
                    Instruction.Barrier _,
                    Instruction.Print _,
                    Instruction.Publish _,
                    Instruction.Fail _ -> instruction;
        };
    }

    private static Checked.Fault fault(Diagnostic check) {
        String excerpt = check.render().lines().skip(1).collect(Collectors.joining("\n"));
        return new Checked.Fault(check.span().toString(), check.message(), excerpt);
    }
}
