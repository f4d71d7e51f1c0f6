package dev.hone.bench.qualify;

import dev.hone.model.Code;
import dev.hone.node.KernelSource;
import dev.hone.node.bundle.Platform;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * An archive's table of contents. Only the code that travels with it reads it, so it has no version.
 *
 * @param kernels the compiled code of the cases
 * @param skipped the cases that the target cannot run
 * @param libraries for each case of the benchmark, the folder of the library that holds each configuration, the default first
 */
record QualificationManifest(
        String id,
        Platform platform,
        int threads,
        Map<String, KernelSource.Result> kernels,
        Optional<Code> smokeTest,
        List<LaneCase> lanes,
        List<CheckCase> checks,
        List<CaseResult> skipped,
        Map<String, Map<String, String>> libraries) {
    static final String FILE_NAME = "inventory.json";

    /** The folders of the examples' bundles, whose results files are named after them. */
    static final List<String> EXAMPLES = List.of("tensor-examples", "ave-examples");

    static final String BENCHMARK = "benchmark";
    static final String LIBRARY = "library";
    static final String C_CALLER = LIBRARY + "/caller";
    static final String PYTHON = "python";
}
