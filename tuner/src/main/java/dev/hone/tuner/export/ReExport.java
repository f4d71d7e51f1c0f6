package dev.hone.tuner.export;

import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.LibraryName;
import dev.hone.node.Devices;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.tuner.plan.Target;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Writes the stored libraries out again. Sources are read only to tell the user of those that have changed. */
public final class ReExport {
    /** The libraries are the shared one of each device. */
    public record Written(List<Path> libraries, List<Subject> stale, List<String> warnings, Optional<Path> report) {}

    private final ResultsDatabase database;
    private final Supplier<Toolchain> toolchain;
    private final List<ExportAudit> audits;

    /** Those that have winners, and no library. */
    private final List<Device> unlinked;

    /** The toolchain is asked for only to rename a library, or to link winners that none holds. */
    public ReExport(ResultsDatabase database, Supplier<Toolchain> toolchain) {
        this.database = database;
        this.toolchain = toolchain;
        audits = database.exports().stream()
                .map(export -> new ExportAudit(database, export))
                .toList();
        unlinked = database.devices().entrySet().stream()
                .map(kind -> kind.getValue().device().named(kind.getKey()))
                .filter(device -> audits.stream()
                        .noneMatch(audit -> audit.export().device().name().equals(device.name())))
                .filter(device -> !database.winners(device.name()).isEmpty())
                .toList();
    }

    /** The devices with winners that their library lacks and this toolchain can add, as after a merge or an interrupted run. */
    public List<Device> behind() {
        Stream<Device> outdated = audits.stream()
                .filter(ExportAudit::isBehind)
                .map(ExportAudit::export)
                .filter(export -> export.toolchain().equals(fingerprint(export.device())))
                .map(Export::device);
        Stream<Device> linkable = unlinked.stream()
                .filter(device -> database.winners(device.name()).stream()
                        .anyMatch(winner -> Files.exists(Path.of(winner.origin().project()))))
                .filter(device -> !CurrentWinners.asStored(database)
                        .on(Target.ofWinners(device, fingerprint(device)), _ -> {})
                        .isEmpty());
        return Stream.concat(outdated, linkable).toList();
    }

    private String fingerprint(Device device) {
        return Devices.fingerprint(toolchain.get(), device);
    }

    public Written write(Path directory, Optional<LibraryName> name, boolean prunes, Optional<byte[]> report) {
        if (audits.isEmpty()) {
            throw HoneException.input(
                    database.file()
                            + (unlinked.isEmpty()
                                    ? " has no winner to export; `hone autotune` finds some"
                                    : " has no library, and none could be linked from its winners; run `hone autotune` with it"));
        }
        List<String> warnings = new ArrayList<>();
        OlderExports older = new OlderExports(database, toolchain);
        audits.forEach(audit -> older.verify(audit.export()).ifPresent(warnings::add));
        List<Export> exports = audits.stream()
                .map(ExportAudit::export)
                .map(export -> name.map(other -> LibraryFiles.renamed(export, other, toolchain))
                        .orElse(export))
                .toList();
        ExportFolder folder = new ExportFolder(database, directory, _ -> prunes);
        ExportFolder.Result result = folder.write(_ -> exports, report);
        audits.forEach(audit -> warnings.addAll(audit.warnings()));
        exports.forEach(export -> warnings.addAll(folder.cautions(export)));
        // A winner that the library lacks has a warning already.
        warnings.addAll(result.warnings(subject -> database.winners(subject.device()).stream()
                .anyMatch(winner -> winner.subject().equals(subject))));
        unlinked.forEach(device -> warnings.add(
                "the winners for %s are not exported: the database has no library with them, and linking one needs their sources and their toolchain"
                        .formatted(device.name())));
        return new Written(
                exports.stream().map(folder::library).toList(),
                audits.stream().flatMap(audit -> audit.stale().stream()).toList(),
                warnings.stream().distinct().toList(),
                result.report());
    }
}
