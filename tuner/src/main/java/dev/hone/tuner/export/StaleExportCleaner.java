package dev.hone.tuner.export;

import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.RunResults;
import dev.hone.results.Subject;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Removes libraries that no longer hold what the sources say. Each method returns what to tell the user. */
public record StaleExportCleaner(ResultsDatabase database, Path directory) {
    /** The library of a device that the run could not link and check for stays whole, or goes. */
    public List<String> ofStale(CurrentWinners current, Set<String> exported) {
        database.devices().forEach((name, kind) -> {
            if (!exported.contains(name)) {
                // So that a comparison finds them lost, whether or not their device still has a library.
                database.winners(name).stream()
                        .filter(winner ->
                                current.isOutdated(winner, kind.device().named(name)))
                        .forEach(winner -> new RunResults(database).markOutOfDate(winner.subject()));
            }
        });
        return database.exports().stream()
                .filter(export -> !exported.contains(export.device().name()) && !current.hold(export))
                .flatMap(export ->
                        of(export, "it holds a winner that is no longer current; tune for that device again").stream())
                .distinct()
                .toList();
    }

    /** The database comes last, so that a run that is killed leaves the rest to the next. */
    public List<String> of(Export export, String reason) {
        String device = export.device().name();
        Predicate<Subject> own = subject -> subject.device().equals(device);
        Predicate<Export> stays = other -> !other.device().name().equals(device);
        ExportFolder.Result result = new ExportFolder(database, directory, own)
                .write(stored -> stored.stream().filter(stays).toList(), Optional.empty());
        database.deleteExport(device);
        List<String> warnings = new ArrayList<>(result.warnings(own));
        warnings.add("the library in %s is removed, since %s".formatted(directory.resolve(device), reason));
        return warnings;
    }
}
