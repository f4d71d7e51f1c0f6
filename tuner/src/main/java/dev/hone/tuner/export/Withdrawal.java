package dev.hone.tuner.export;

import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Removes libraries that no longer hold what the sources say. Each method returns what to tell the user. */
public record Withdrawal(ResultsDatabase database, Path directory) {
    /** The library of a device that the run could not link and check for stays whole, or goes. */
    public List<String> ofStale(CurrentWinners current, Set<String> published) {
        return database.exports().stream()
                .filter(export -> !published.contains(export.device().name()) && !current.hold(export))
                .map(export -> of(export, "it holds a winner that is no longer current; tune for that device again"))
                .toList();
    }

    /** The database comes last, so that a run that is killed leaves the rest to the next. */
    public String of(Export export, String reason) {
        ExportFolder.remove(directory, export);
        ExportFolder.writeManifest(
                directory,
                database.exports().stream()
                        .filter(other -> !other.device().equals(export.device()))
                        .toList());
        database.deleteExport(export.device().name());
        return "the library in %s is removed, since %s"
                .formatted(directory.resolve(export.device().name()), reason);
    }
}
