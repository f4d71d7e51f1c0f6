package dev.hone.node.bundle;

import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.HoneException;
import dev.hone.node.Devices;
import dev.hone.node.Gpus;
import dev.hone.node.KernelSource;
import dev.hone.node.toolchain.PortableCpu;
import dev.hone.node.toolchain.Toolchain;
import java.util.List;
import java.util.Optional;

/**
 * What a bundle is compiled for, which many kinds of device can run.
 *
 * @param host runs the references, and the candidates too if there is no GPU
 */
public record Platform(PortableCpu host, Optional<Gpu> gpu) {
    /** Takes a target as {@code --target} has it. */
    public static Platform of(Toolchain toolchain, String target) {
        if (!Devices.isGpu(target)) {
            return new Platform(PortableCpu.of(toolchain, target), Optional.empty());
        }
        Gpu gpu = Gpu.named(target.substring(target.indexOf(':') + 1))
                .orElseThrow(
                        () -> HoneException.usage(
                                "a bundle is compiled ahead of time, so name the node's architecture, as in --target cuda:sm_90 or hip:gfx942"));
        return new Platform(PortableCpu.besideGpu(toolchain), Optional.of(gpu));
    }

    /** For emitting code alone. */
    public Device device() {
        return gpu.<Device>map(GpuDevice::anyOf).orElseGet(host::device);
    }

    /** The platform whose code is the same as that of a device of its model. */
    public Platform matching(Device known) {
        return known instanceof CpuDevice cpu ? new Platform(host.sizedFor(cpu), gpu) : this;
    }

    /** The device that runs the code on this machine. A machine that cannot run it is refused. */
    public Device discover(KernelSource kernelSource, int threads) {
        List<String> lacking = host.lacking();
        if (!lacking.isEmpty()) {
            throw HoneException.environment("this machine cannot run code for %s, which uses %s%s"
                    .formatted(
                            host.device().model(),
                            String.join(", ", lacking),
                            gpu.isPresent() ? "" : "; make the bundle with another --target, such as cpu:x86-64-v3"));
        }
        if (gpu.isPresent()) {
            return Gpus.discover(kernelSource, device().target());
        }
        int cores = Runtime.getRuntime().availableProcessors();
        if (cores < threads) {
            throw HoneException.environment(
                    "the bundle's kernels use up to %d threads, and this machine can run only %d; make it with --threads %d"
                            .formatted(threads, cores, cores));
        }
        return host.here();
    }
}
