package dev.hone.cli;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.hone.model.HoneException;
import dev.hone.node.Devices;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Target;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say what to compile for. */
final class TargetOptions {
    @Option(
            names = "--target",
            paramLabel = "TARGET",
            description =
                    "cpu (the default), cpu:MODEL such as cpu:znver3, cuda, cuda:sm_80 (or 86, 89, 90, 100, 120), hip, hip:gfx90a or hip:gfx942.")
    String name = "cpu";

    @Option(
            names = "--threads",
            paramLabel = "N",
            description = "The most threads that a CPU kernel may use. Default: all cores.")
    @Nullable
    Integer threads;

    String name() {
        Devices.requireTarget(name);
        return name;
    }

    OptionalInt threads() {
        if (threads != null && (threads < 1 || threads > Target.MAX_THREADS)) {
            throw HoneException.usage(
                    "--threads must be between 1 and %d, not %d".formatted(Target.MAX_THREADS, threads));
        }
        return threads == null ? OptionalInt.empty() : OptionalInt.of(threads);
    }

    Target resolve(Toolchain toolchain, Profile profile) {
        return Target.local(toolchain, name, threads(), profile.trialTime());
    }

    /** For compiling only. */
    Target describe(Toolchain toolchain) {
        return Target.described(toolchain, name, threads(), Profile.defaults().trialTime());
    }

    /** Uses a machine for the target, which is closed however the process ends short of SIGKILL. */
    static <T> T withMachine(Toolchain toolchain, Target target, Function<Machine, T> work) {
        try (Machine machine = new Machine(toolchain, target.device())) {
            Thread hook = new Thread(machine::close);
            Runtime.getRuntime().addShutdownHook(hook);
            try {
                return work.apply(machine);
            } finally {
                remove(hook);
            }
        }
    }

    private static void remove(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException _) {
            // A signal is ending the process. What the closed machine made the work throw is no news to the user.
            Uninterruptibles.joinUninterruptibly(Thread.currentThread());
        }
    }
}
