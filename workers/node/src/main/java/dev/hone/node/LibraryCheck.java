package dev.hone.node;

import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Library;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.node.toolchain.Compiler;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/** Links an export, and checks every variant through its public function. */
record LibraryCheck(Compiler compiler, Device device, Workspace workspace, Function<Problem, ProblemSession> sessions) {
    Report link(Job.Link job) {
        Path directory = workspace.newDirectory();
        try {
            LibraryLinker linker = new LibraryLinker(compiler, directory);
            Report.Linked linked = linker.link(job.library(), device);
            Map<String, Failure> failures = check(linker.shared(job.library().name()), job);
            return failures.isEmpty() ? linked : new Report.Unlinked(failures);
        } finally {
            Workspace.remove(directory);
        }
    }

    private Map<String, Failure> check(Path library, Job.Link job) {
        Map<String, Failure> failures = new LinkedHashMap<>();
        for (Library.Variant variant : job.library().variants()) {
            try {
                sessions.apply(variant.problem())
                        .checkExport(variant, library, job.timeout())
                        .ifPresent(failure -> failures.put(variant.candidate().key(), failure));
            } catch (ProblemSession.NoReference failure) {
                throw HoneException.environment(
                        "cannot check %s in the library: %s".formatted(variant.function(), failure.getMessage()));
            }
        }
        return failures;
    }
}
