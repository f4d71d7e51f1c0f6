package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Suppliers;
import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.LibraryName;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.export.ReExport;
import dev.hone.tuner.export.ReportFile;
import dev.hone.tuner.report.HtmlReport;
import dev.hone.tuner.tuning.Relink;
import dev.hone.tuner.tuning.Summary;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "export", description = "Write the libraries and the report again from a results database.")
final class ExportCommand implements Callable<Integer> {
    @Mixin
    DatabaseOption database;

    @Option(names = "--out", paramLabel = "DIR", description = "Where the export goes. Default: hone-out.")
    Path out = Path.of("hone-out");

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description =
                    "Export libNAME.so, NAME.h and so on, with functions NAME_KERNEL. Default: the name that it was tuned under.")
    @Nullable
    String name;

    @Option(
            names = "--prune",
            description = "Drop from --out the kernels, shapes and devices that the database does not have.")
    boolean prune;

    @Mixin
    Terminal terminal;

    private final Supplier<Toolchain> toolchain = Suppliers.memoize(() -> terminal.toolchain());
    private final List<HoneException> errors = new ArrayList<>();

    @Override
    public Integer call() {
        try (Heartbeat _ = new Heartbeat(terminal.err(), "exporting")) {
            return export();
        }
    }

    private int export() {
        Optional<LibraryName> wanted = Optional.ofNullable(name).map(LibraryName::new);
        List<Device> behind;
        try (ResultsDatabase snapshot = ResultsDatabase.snapshot(database.file)) {
            ReExport reExport = new ReExport(snapshot, toolchain);
            behind = reExport.behind();
            if (behind.isEmpty()) {
                return write(snapshot, reExport, wanted);
            }
        }
        try (ResultsDatabase results = ResultsDatabase.openExisting(database.file)) {
            for (Device device : behind) {
                terminal.err().println("linking the winners for " + device.name() + ", which its stored library lacks");
                Summary summary = Relink.store(toolchain.get(), results, device);
                summary.errors().forEach(terminal::report);
                errors.addAll(summary.errors());
            }
            return write(results, new ReExport(results, toolchain), wanted);
        }
    }

    private int write(ResultsDatabase results, ReExport reExport, Optional<LibraryName> wanted) {
        ReExport.Written written = reExport.write(out, wanted, prune, Optional.of(HtmlReport.page(results)));
        written.warnings().forEach(terminal::warn);
        Path report = written.report().orElseThrow();
        ReportFile.caution(report).ifPresent(terminal::warn);
        ObjectNode document = Terminal.object();
        written.libraries().stream().map(Path::toString).forEach(document.putArray("libraries")::add);
        document.putPOJO("stale", written.stale());
        written.warnings().forEach(document.putArray("warnings")::add);
        CheckCommand.describe(errors, document.putArray("errors"));
        StringBuilder text = new StringBuilder();
        written.libraries().forEach(library -> text.append("Exported " + library + "\n"));
        terminal.print(document.put("report", report.toString()), text + "The report is " + report + "\n");
        return errors.stream().mapToInt(error -> error.fault().exitCode()).max().orElse(0);
    }
}
