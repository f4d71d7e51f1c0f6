package dev.hone.tuner.program;

import com.google.common.base.Suppliers;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.check.FreshMemory;
import dev.hone.codegen.simt.check.GlobalRaces;
import dev.hone.codegen.simt.cpu.CpuLaunch;
import dev.hone.codegen.simt.emulation.Emulation;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.Checked;
import dev.hone.model.Device;
import dev.hone.model.KeyBuilder;
import dev.hone.model.Signature;
import dev.hone.tuner.domain.Domains;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A launch in checked mode, which runs on a CPU whatever the device is. */
public final class CheckedLaunch {
    private final Signature signature;
    private final Launch launch;
    private final Device device;
    private final Supplier<Checked> described = Suppliers.memoize(this::describe);

    CheckedLaunch(Signature signature, Launch launch, Device device) {
        this.signature = signature;
        this.launch = launch;
        this.device = device;
    }

    public EmittedKernel emit() {
        return watched(launch.kernel()).checked();
    }

    /** As a worker needs it. */
    public Checked described() {
        return described.get();
    }

    /** With what finds races on buffers, and reads of memory that an earlier block left. */
    private CpuLaunch watched(SimtKernel kernel) {
        SimtKernel watched = GlobalRaces.add(new Launch(FreshMemory.add(kernel), launch.arguments()));
        return CpuLaunch.of(new Launch(watched, launch.arguments()), device);
    }

    /** Checked code holds line numbers, and a new comment must not make stored results stale. */
    private Checked describe() {
        EmittedKernel emitted = watched(launch.kernel()).monitored();
        SimtKernel unplaced = launch.kernel().rewrite(each -> List.of(withoutPosition(each)));
        String key = new KeyBuilder().code(watched(unplaced).monitored().code()).build();
        return new Checked(
                key,
                emitted.code(),
                emitted.checks().stream().map(CheckedLaunch::fault).toList(),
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
