package dev.hone.node.toolchain;

import dev.hone.model.CpuDevice;
import dev.hone.model.HoneException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A CPU model, with all that a machine which has no toolchain needs to compare itself with it.
 *
 * @param device what code is emitted for: the model's own instruction sets, and some machine's cache sizes
 * @param unused the instruction sets that LLVM knows the model to lack
 */
public record PortableCpu(CpuDevice device, List<String> unused) {
    private static final List<String> LEVELS = List.of("x86-64-v4", "x86-64-v3", "x86-64-v2");

    /** For {@code cpu:MODEL}, or for {@code cpu}, which stands for this machine's model. */
    public static PortableCpu of(Toolchain toolchain, String target) {
        if (!target.equals("cpu") && !target.equals("cpu:native")) {
            return named(toolchain, Cpus.forTarget(toolchain, target));
        }
        // A virtual machine may hide some of its model's instruction sets.
        return Stream.concat(Stream.of(toolchain.hostCpu()), isX86(toolchain) ? LEVELS.stream() : Stream.empty())
                .map(model -> of(toolchain, "cpu:" + model))
                .filter(cpu -> cpu.lacking().isEmpty())
                .findFirst()
                .orElseThrow(() -> HoneException.usage("name the node's processor with --target cpu:MODEL"));
    }

    /** One that the host of any GPU can run. */
    public static PortableCpu besideGpu(Toolchain toolchain) {
        return of(toolchain, "cpu:" + (isX86(toolchain) ? "x86-64-v3" : Compiler.BASELINE));
    }

    private static boolean isX86(Toolchain toolchain) {
        return toolchain.triple().startsWith("x86");
    }

    private static PortableCpu named(Toolchain toolchain, CpuDevice device) {
        String model = device.model();
        try {
            if (!toolchain.triple(model).equals(toolchain.triple())) {
                throw HoneException.environment(
                        "%s is of another architecture, and a bundle carries this machine's Java runtime; make it on a machine like the node"
                                .formatted(model));
            }
            if (!isX86(toolchain)) {
                // LLVM tells nothing of these models' extensions, so the node must have all of this machine's.
                List<String> extensions = model.equals(Compiler.BASELINE) ? List.of() : device.extensions();
                return new PortableCpu(device.describedAs("any " + model, extensions), List.of());
            }
            List<String> unused = InstructionSets.unused(toolchain, model);
            String used = InstructionSets.FLAGS.values().stream()
                    .filter(flag -> !unused.contains(flag))
                    .collect(Collectors.joining(" "));
            return new PortableCpu(device.describedAs("any " + model, Cpus.extensions("sse2 " + used)), unused);
        } catch (ToolFailure failure) {
            throw HoneException.environment("cannot tell what " + model + " needs: " + failure.getMessage());
        }
    }

    /** The same model, with code sized for another device's caches. */
    public PortableCpu sizedFor(CpuDevice other) {
        return new PortableCpu(device.withCaches(other.level1Bytes(), other.level2Bytes()), unused);
    }

    /** The model's instruction sets that this machine does not have. */
    public List<String> lacking() {
        List<String> own = Cpus.ownExtensions();
        return device.extensions().stream().filter(flag -> !own.contains(flag)).toList();
    }

    /**
     * This machine as the device that runs the model's code. Emitted code depends on a device's cache sizes, so they stay
     * as they are, and the description has the true ones where they differ.
     */
    public CpuDevice here() {
        long level1 = Cpus.cacheBytes(1).orElse(device.level1Bytes());
        long level2 = Cpus.cacheBytes(2).orElse(device.level2Bytes());
        String caches = level1 == device.level1Bytes() && level2 == device.level2Bytes()
                ? ""
                : " (%d KiB L1, %d KiB L2)".formatted(level1 >> 10, level2 >> 10);
        String maker = Cpus.cpuInfo("model name")
                .or(() -> Cpus.cpuInfo("CPU part").map(part -> "Arm part " + part))
                .orElse(device.model());
        return device.describedAs(
                maker + caches,
                Cpus.ownExtensions().stream()
                        .filter(flag -> !unused.contains(flag))
                        .toList());
    }
}
