package dev.hone.tuner.coordinator;

import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.Host;
import dev.hone.results.DeviceKind;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.tuning.DeviceRun;
import dev.hone.tuner.tuning.RunConfig;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Sorts workers into kinds of device. The first of a kind starts its run. */
final class DeviceRegistry<W> {
    /** A device's name becomes a folder's, and its model a word of a command. */
    private static final Pattern WORD = Pattern.compile("[a-z0-9][a-z0-9_.+-]{0,63}");

    private static final int SUFFIX_LENGTH = 6;

    static final class Unsuitable extends Exception {
        Unsuitable(String reason) {
            super(reason);
        }
    }

    private final RunConfig config;
    private final AdmissionPolicy policy;
    private final Consumer<String> notes;
    private final Map<DeviceKind, WorkerPool<W>> pools = new LinkedHashMap<>();

    DeviceRegistry(RunConfig config, AdmissionPolicy policy, Consumer<String> notes) {
        this.config = config;
        this.policy = policy;
        this.notes = notes;
    }

    List<WorkerPool<W>> pools() {
        return List.copyOf(pools.values());
    }

    WorkerPool<W> admit(Host host) throws Unsuitable {
        Device device = host.device();
        if (!device.name().startsWith(device.family() + "-")
                || !WORD.matcher(device.name()).matches()
                || !WORD.matcher(device.model()).matches()) {
            throw new Unsuitable("its device does not have the name of a CPU or a GPU");
        }
        DeviceKind kind = new DeviceKind(device, Target.threads(device, policy.threads(), host.cores()));
        if (host.cores() < kind.threads()) {
            throw new Unsuitable("--threads is %d, and it can run only %d".formatted(kind.threads(), host.cores()));
        }
        WorkerPool<W> pool = pools.computeIfAbsent(kind, _ -> new WorkerPool<>(begin(kind, host)));
        Target target = pool.run().target();
        if (!target.toolchain().equals(host.toolchain())) {
            throw new Unsuitable("its toolchain is %s, and this run's workers for %s have %s"
                    .formatted(abbreviate(host.toolchain()), target.device().name(), abbreviate(target.toolchain())));
        }
        try {
            pool.run().plans().forEach(plan -> plan.requireRoom(host.memoryBytes()));
        } catch (HoneException tooSmall) {
            throw new Unsuitable(String.valueOf(tooSmall.getMessage()));
        }
        return pool;
    }

    /** A long list of flags would hide the version. */
    private static String abbreviate(String toolchain) {
        int flags = toolchain.indexOf(" [");
        return flags < 0
                ? toolchain
                : "%s (flags %s)"
                        .formatted(
                                toolchain.substring(0, flags),
                                Keys.of(toolchain.substring(flags)).substring(0, SUFFIX_LENGTH));
    }

    private DeviceRun begin(DeviceKind kind, Host host) {
        String name = name(kind);
        config.database().nameDevice(name, kind);
        DeviceRun run = new DeviceRun(
                config,
                new Target(
                        kind.device().named(name),
                        host.toolchain(),
                        // In an open run, a worker that is too small for a shape must not settle it for the others.
                        policy.open() ? Long.MAX_VALUE : host.memoryBytes(),
                        kind.threads(),
                        config.settings().profile().trialTime(),
                        config.settings().cache()));
        if (config.prunes()) {
            run.prune().forEach(subject -> notes.accept("pruned " + subject));
        }
        return run;
    }

    /**
     * The name that the kind had before, or that its device had if the user chose the threads. Failing that it is the device's own, with a
     * suffix if another kind has that. A run on one host takes the name over, since that host has replaced the other.
     */
    private String name(DeviceKind kind) {
        Map<String, DeviceKind> known = config.database().devices();
        String plain = kind.device().name();
        boolean anyThreads = !policy.open() || policy.threads().isPresent();
        return free(known, kind::equals)
                .or(() -> free(known, other -> anyThreads && other.device().equals(kind.device())))
                .orElseGet(() -> !isTaken(plain) && (!policy.open() || !known.containsKey(plain))
                        ? plain
                        : kind.suffixedNames().findFirst().orElseThrow());
    }

    private Optional<String> free(Map<String, DeviceKind> known, Predicate<DeviceKind> fits) {
        return known.entrySet().stream()
                .filter(entry -> fits.test(entry.getValue()) && !isTaken(entry.getKey()))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    private boolean isTaken(String name) {
        return pools.values().stream().anyMatch(pool -> pool.device().equals(name));
    }
}
