package dev.hone.cli;

import com.google.common.io.MoreFiles;
import dev.hone.model.HoneException;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.export.ReportFile;
import dev.hone.tuner.output.StagedFile;
import dev.hone.tuner.report.Format;
import dev.hone.tuner.report.Reporter;
import dev.hone.tuner.results.SubjectFilter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "report", description = "Write the tuning report. Needs only the results database.")
final class ReportCommand implements Callable<Integer> {
    @Mixin
    DatabaseOption database;

    @Option(names = "--format", paramLabel = "FORMAT", description = "One of ${COMPLETION-CANDIDATES}. Default: html.")
    @Nullable
    Format format;

    @Option(
            names = {"--output", "-o"},
            paramLabel = "FILE",
            description =
                    "Default: standard output if a format is named, and otherwise report.html beside the database.")
    @Nullable
    Path output;

    @Mixin
    FilterOptions filters;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        if (terminal.json && format != null && format != Format.JSON) {
            throw HoneException.usage("--json and --format " + format + " ask for different formats");
        }
        Format chosen = terminal.json ? Format.JSON : format == null ? Format.HTML : format;
        Reporter reporter = read();
        if (chosen == Format.T4 && reporter.problems() > 1) {
            terminal.warn("T4 describes one search space, and these are %d; --kernel, --shape and --device pick one"
                    .formatted(reporter.problems()));
        }
        if (output == null && (format != null || terminal.json)) {
            reporter.write(chosen, terminal.out());
        } else {
            byte[] contents = reporter.bytes(chosen);
            terminal.err().println("The report is " + (output == null ? saveBeside(contents) : save(contents, output)));
        }
        return 0;
    }

    private Reporter read() {
        SubjectFilter filter = filters.filter();
        try (Heartbeat _ = new Heartbeat(terminal.err(), "reading the results");
                ResultsDatabase results = ResultsDatabase.snapshot(database.file)) {
            Reporter reporter = new Reporter(results, filter);
            if (reporter.problems() == 0 && !filter.picksAll()) {
                throw HoneException.usage(database.file
                        + " has no results for that selection; `hone report --format md` shows what it has");
            }
            return reporter;
        }
    }

    private Path saveBeside(byte[] page) {
        Path file = ReportFile.write(database.file.resolveSibling(""), page);
        ReportFile.caution(file).ifPresent(terminal::warn);
        return file;
    }

    /** The user has named the file, so it is replaced whoever wrote it. */
    private Path save(byte[] contents, Path file) throws IOException {
        boolean exists = Files.exists(file);
        if (exists && (!Files.isRegularFile(file) || Files.isSameFile(file, database.file))) {
            throw HoneException.usage(
                    file + " is " + (Files.isRegularFile(file) ? "the database" : "not an ordinary file")
                            + "; give --output another name");
        }
        MoreFiles.createParentDirectories(file);
        try (StagedFile staged = new StagedFile(exists ? file.toRealPath() : file)) {
            staged.write(contents);
            staged.commit();
        }
        if (file.endsWith(ReportFile.NAME)) {
            ReportFile.adopt(file.resolveSibling(""), contents);
        }
        return file;
    }
}
