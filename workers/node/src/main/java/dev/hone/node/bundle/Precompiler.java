package dev.hone.node.bundle;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Candidate;
import dev.hone.model.Checked;
import dev.hone.model.Code;
import dev.hone.model.KeyBuilder;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.node.KernelSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Compiles kernels for a machine that cannot. MLIR is of no use there, and larger than what it compiles to, so the
 * problems and candidates that this gives back have a digest in its place.
 */
public final class Precompiler {
    /** Enough to hide the tools' start, and few enough that a module compiles in seconds. */
    private static final int BATCH = 16 * Runtime.getRuntime().availableProcessors();

    private final KernelSource kernelSource;
    private final Path root;
    private final Path folder;
    private final Map<String, Code> waiting = new LinkedHashMap<>();
    private final Map<String, KernelSource.Result> results = new TreeMap<>();
    private final SortedSet<String> files = new TreeSet<>(List.of(Prebuilt.SUPPORT));

    public Precompiler(KernelSource kernelSource, Path root) throws IOException {
        this.kernelSource = kernelSource;
        this.root = root;
        folder = Files.createDirectories(root.resolve(Prebuilt.FOLDER));
        Files.copy(kernelSource.supportLibrary(), root.resolve(Prebuilt.SUPPORT));
    }

    public Problem add(Problem problem) {
        Oracle oracle = switch (problem.oracle()) {
            case Reference reference ->
                new Reference(
                        add(reference.wide()),
                        add(reference.plain()),
                        reference.arguments(),
                        reference.traits(),
                        reference.checks());
            case Oracle.Baseline baseline ->
                new Oracle.Baseline(add(baseline.checked()), add(baseline.plain()), baseline.traits());
        };
        return new Problem(
                problem.key(),
                problem.signature(),
                problem.contents(),
                problem.domains(),
                oracle,
                problem.tolerance(),
                problem.cache());
    }

    public Candidate add(Candidate candidate) {
        return new Candidate(
                candidate.key(), add(candidate.code()), candidate.checked().map(this::add), candidate.rewrite());
    }

    private Checked add(Checked checked) {
        return new Checked(
                checked.key(), add(checked.code()), checked.faults(), checked.blocks(), checked.dataDependent());
    }

    public Code add(Code code) {
        String digest = new KeyBuilder().code(code).build();
        if (!results.containsKey(digest)) {
            waiting.put(digest, code);
        }
        if (waiting.size() >= BATCH) {
            compile();
        }
        return new Code.Precompiled(digest, code.scratchBytes());
    }

    private void compile() {
        Map<Code, KernelSource.Result> compiled = kernelSource.compile(List.copyOf(waiting.values()), folder);
        waiting.forEach((digest, code) ->
                results.put(digest, requireNonNull(compiled.get(code)).relocated(this::keep)));
        waiting.clear();
    }

    private String keep(String file) {
        String relative = root.relativize(Path.of(file)).toString();
        files.add(relative);
        return relative;
    }

    /** Compiles what still waits, and gives what a {@link Prebuilt} takes. */
    public Map<String, KernelSource.Result> finish() {
        compile();
        return results;
    }

    /** Those that a runner loads, relative to the root. */
    public List<String> files() {
        return List.copyOf(files);
    }
}
