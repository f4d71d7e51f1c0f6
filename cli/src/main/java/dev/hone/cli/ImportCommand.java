package dev.hone.cli;

import dev.hone.model.HoneException;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.bundle.Importer;
import dev.hone.tuner.bundle.RecordedResults;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.tuning.Relink;
import dev.hone.tuner.tuning.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "import", description = "Merge the results that a bundle measured, and export its winners.")
final class ImportCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "The results file that the bundle's `measure` wrote.")
    Path file;

    @Option(
            names = "--project",
            paramLabel = "PATH",
            description = "Where the kernels are now. Default: the path that was bundled.")
    @Nullable
    Path moved;

    @Mixin
    OutputOptions output;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        RecordedResults recorded = RecordedResults.read(file);
        Path path = moved == null ? recorded.project() : moved;
        if (moved == null && !Files.exists(path)) {
            throw HoneException.input("the bundle was made from " + path
                    + ", which is not there; say where the kernels are with --project");
        }
        Project project = Project.load(path);
        Toolchain toolchain = terminal.toolchain();
        recorded.requireToolchain(toolchain);
        Importer.Result result;
        Summary summary;
        try (Heartbeat _ = new Heartbeat(terminal.err(), "importing");
                ResultsDatabase database = output.open()) {
            result = Importer.merge(recorded, project, database);
            summary = result.summary();
            // Even if nothing was new, since an earlier import may have ended between the merge and the export.
            if (!summary.searches().isEmpty()) {
                summary = summary.plus(Relink.publish(toolchain, database, result.device(), output.directory));
            }
            output.writeReport(database, summary, terminal);
        }
        terminal.err()
                .printf("%s of %s: %s%n", result.device().name(), file, Terminal.count(result.records(), "new record"));
        return new SummaryReport(terminal, path, summary, output.report())
                .conclude(List.of(), result.candidates(), result.took().toNanos());
    }
}
