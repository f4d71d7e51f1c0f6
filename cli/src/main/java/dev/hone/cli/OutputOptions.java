package dev.hone.cli;

import com.google.common.io.MoreFiles;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.export.ExportFolder;
import dev.hone.tuner.export.ReportFile;
import dev.hone.tuner.report.HtmlReport;
import dev.hone.tuner.tuning.Summary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where the results and the export are, for a command that works whether or not there are any yet. */
final class OutputOptions {
    @Option(names = "--out", paramLabel = "DIR", description = "The directory of the export. Default: hone-out.")
    Path directory = Path.of("hone-out");

    @Option(names = "--db", paramLabel = "FILE", description = "The results database. Default: results.db in --out.")
    @Nullable
    Path file;

    private @Nullable Path report;

    Path database() {
        return file == null ? directory.resolve(ResultsDatabase.FILE_NAME) : file;
    }

    /** Where {@link #writeReport} put it, if it wrote one. */
    Optional<Path> report() {
        return Optional.ofNullable(report);
    }

    /** Another database's export that stays in place keeps its report, which may be the last record of it. */
    void writeReport(ResultsDatabase results, Summary summary, Terminal terminal) {
        if (summary.libraries().isEmpty() && new ExportFolder(results, directory, _ -> false).holdsUnknownWinners()) {
            return;
        }
        report = HtmlReport.write(results, directory);
        ReportFile.caution(report).ifPresent(terminal::warn);
    }

    /** Creates the directory and the database if need be. */
    ResultsDatabase open() {
        try {
            Files.createDirectories(directory);
            MoreFiles.createParentDirectories(database());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return ResultsDatabase.open(database().toAbsolutePath());
    }
}
