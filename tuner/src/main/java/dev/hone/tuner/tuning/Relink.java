package dev.hone.tuner.tuning;

import com.google.common.base.Suppliers;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.LibraryName;
import dev.hone.node.Devices;
import dev.hone.node.LibraryLinker;
import dev.hone.node.Machine;
import dev.hone.node.Workspace;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Cpus;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.export.CurrentWinners;
import dev.hone.tuner.export.ExportFolder;
import dev.hone.tuner.export.LibraryFiles;
import dev.hone.tuner.plan.Target;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Links a device's current winners on this machine, outside any run. The library is checked if this machine can run it,
 * and is otherwise marked as unchecked. It keeps the name of the one that it replaces.
 */
public final class Relink {

    private Relink() {}

    /** Stores the library, and writes the whole export. */
    public static Summary publish(Toolchain toolchain, ResultsDatabase database, Device device, Path directory) {
        return link(toolchain, database, device, Optional.of(directory));
    }

    /** Only stores it. */
    public static Summary store(Toolchain toolchain, ResultsDatabase database, Device device) {
        return link(toolchain, database, device, Optional.empty());
    }

    private static Summary link(
            Toolchain toolchain, ResultsDatabase database, Device device, Optional<Path> directory) {
        if (device instanceof CpuDevice cpu
                && cpu.isNative()
                && !Cpus.forTarget(toolchain, "cpu").extensions().equals(cpu.extensions())) {
            HoneException error = HoneException.environment(
                    "the winners for %s were compiled for another machine's own CPU, and can be linked only on one like it"
                            .formatted(device.name()));
            return new Summary(List.of(), List.of(), List.of(error), List.of());
        }
        LibraryName name = database.exports().stream()
                .filter(export -> export.device().name().equals(device.name()))
                .map(LibraryFiles::name)
                .findAny()
                .orElse(LibraryName.DEFAULT);
        boolean checks = canRun(toolchain, device);
        Optional<ExportFolder> folder = directory.map(path -> new ExportFolder(database, path, _ -> false));
        ExportTask export = new ExportTask(
                CurrentWinners.asStored(database),
                Target.ofWinners(device, Devices.fingerprint(toolchain, device)),
                database,
                Suppliers.memoize(() -> database.startRun(Map.of("device", device.description()))),
                _ -> {},
                new ExportTask.Options(name, folder, checks, Profile.defaults().timeout()));
        if (checks) {
            try (Machine machine = new Machine(toolchain, device)) {
                finish(export, job -> machine.perform(job, export::accept));
            }
        } else {
            try (Workspace workspace = new Workspace()) {
                LibraryLinker linker = new LibraryLinker(new Compiler(toolchain, workspace.root()), workspace.root());
                finish(export, job -> export.accept(linker.link(((Job.Link) job).library(), device)));
            }
        }
        return export.summary();
    }

    private static void finish(ExportTask export, Consumer<Job> worker) {
        while (!export.isDone()) {
            export.next(0, 1).ifPresent(worker);
        }
    }

    private static boolean canRun(Toolchain toolchain, Device device) {
        try {
            // A CPU's description lists the extensions of the machine that measured, which says nothing of this one.
            Devices.requireRunnable(
                    toolchain, device.isAccelerator() ? device : Devices.describe(toolchain, device.target()));
            return true;
        } catch (HoneException _) {
            return false;
        }
    }
}
