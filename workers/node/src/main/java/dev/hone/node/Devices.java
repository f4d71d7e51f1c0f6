package dev.hone.node;

import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.HoneException;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Cpus;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.runner.Reply;
import dev.hone.runner.driver.Card;
import java.util.Optional;
import java.util.function.Function;

/** Turns what {@code --target} says into a device of either kind. */
public final class Devices {
    private Devices() {}

    /** Refuses what is not written as a target. */
    public static void requireTarget(String target) {
        if (!isGpu(target)) {
            Cpus.requireTarget(target);
        }
    }

    public static boolean isGpu(String target) {
        return Gpus.Selector.of(target).isPresent();
    }

    /** A device to compile for, which this host need have only if the target leaves the architecture open. */
    public static Device describe(Toolchain toolchain, String target) {
        return Gpus.Selector.of(target)
                .<Device>map(selector -> GpuDevice.anyOf(
                        selector.gpu().orElseGet(() -> architecture(toolchain, target, selector.vendor()))))
                .orElseGet(() -> Cpus.forTarget(toolchain, target));
    }

    private static Gpu architecture(Toolchain toolchain, String target, Gpu.Vendor vendor) {
        if (survey(toolchain, vendor).cards().isEmpty()) {
            throw HoneException.environment(
                    "this host has no GPU from which to detect the architecture for --target %s; use %s"
                            .formatted(target, Gpus.targets(vendor)));
        }
        return withBuilder(toolchain, builder -> Gpus.discover(builder, target)).architecture();
    }

    /** The device of this host that runs code for a target. */
    public static Device find(Toolchain toolchain, String target) {
        if (isGpu(target)) {
            return withBuilder(toolchain, builder -> Gpus.discover(builder, target));
        }
        CpuDevice device = Cpus.forTarget(toolchain, target);
        Cpus.requireRunnable(toolchain, device);
        return device;
    }

    /** Refuses a device whose code this host cannot run, and any GPU but its own kind. */
    public static void requireRunnable(Toolchain toolchain, Device device) {
        switch (device) {
            case CpuDevice cpu -> Cpus.requireRunnable(toolchain, cpu);
            case GpuDevice gpu ->
                Gpus.cardsOf(gpu, survey(toolchain, gpu.architecture().vendor()));
        }
    }

    public static Reply.Surveyed survey(Toolchain toolchain, Gpu.Vendor vendor) {
        return withBuilder(toolchain, builder -> Gpus.survey(builder, vendor));
    }

    /** What code for a card is compiled for. Empty if Hone does not support the card. */
    public static Optional<Gpu> architectureOf(Card card) {
        return new Gpus.Selector(card.vendor(), Optional.empty()).on(card);
    }

    private static <T> T withBuilder(Toolchain toolchain, Function<KernelSource, T> work) {
        try (Workspace workspace = new Workspace()) {
            return work.apply(
                    new BatchCompiler(new Compiler(toolchain, workspace.root()), workspace, CpuDevice.NATIVE));
        }
    }

    /** Everything about the toolchain that can change a device's machine code. */
    public static String fingerprint(Toolchain toolchain, Device device) {
        return switch (device) {
            case CpuDevice _ -> Compiler.fingerprint(toolchain);
            case GpuDevice gpu -> new GpuCompiler(toolchain, gpu.architecture()).fingerprint();
        };
    }
}
