package dev.hone.tuner.plan;

import dev.hone.model.Cache;
import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.node.Devices;
import dev.hone.node.toolchain.Cpus;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.Winner;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalInt;

/**
 * Where and how candidates are built and timed.
 *
 * @param toolchain everything about the toolchain that can change the machine code
 * @param threads the most that a kernel may use
 */
public record Target(Device device, String toolchain, long memoryBytes, int threads, Duration trialTime, Cache cache) {
    public static final int MAX_THREADS = 1024;

    public Target(Device device, String toolchain, long memoryBytes, int threads, Duration trialTime) {
        this(device, toolchain, memoryBytes, threads, trialTime, Cache.WARM);
    }

    public Target with(Cache other) {
        return new Target(device, toolchain, memoryBytes, threads, trialTime, other);
    }

    /** For emitting stored winners again. Each brings its own settings through {@link #as}, and memory is no limit. */
    public static Target ofWinners(Device device, String toolchain) {
        return new Target(device, toolchain, Long.MAX_VALUE, 1, Duration.ZERO);
    }

    /** For running on this host. */
    public static Target local(Toolchain toolchain, String name, OptionalInt threads, Duration trialTime) {
        return of(toolchain, Devices.find(toolchain, name), threads, trialTime);
    }

    /** For compiling only, so this host need not have the device. */
    public static Target described(Toolchain toolchain, String name, OptionalInt threads, Duration trialTime) {
        return of(toolchain, Devices.describe(toolchain, name), threads, trialTime);
    }

    private static Target of(Toolchain toolchain, Device device, OptionalInt threads, Duration trialTime) {
        return new Target(
                device,
                Devices.fingerprint(toolchain, device),
                Cpus.memoryBytes(),
                threads(device, threads, Runtime.getRuntime().availableProcessors()),
                trialTime);
    }

    /** A GPU's results do not depend on its host's cores. */
    public static int threads(Device device, OptionalInt chosen, int cores) {
        return device.isAccelerator() ? 1 : chosen.orElse(Math.clamp(cores, 1, MAX_THREADS));
    }

    /** This device and toolchain, with the settings that a stored winner was tuned under. */
    public Target as(Winner.Origin origin) {
        return new Target(device, toolchain, memoryBytes, origin.threads(), origin.trialTime(), origin.cache());
    }

    public void requireMemory(String what, double bytes) {
        requireMemory(what, bytes, memoryBytes);
    }

    static void requireMemory(String what, double bytes, long memoryBytes) {
        if (bytes > memoryBytes) {
            throw HoneException.input(String.format(
                    Locale.ROOT,
                    "%s needs about %,.1f GiB of memory, and this machine has %,.1f GiB; use a smaller shape",
                    what,
                    bytes / (1 << 30),
                    (double) memoryBytes / (1 << 30)));
        }
    }
}
