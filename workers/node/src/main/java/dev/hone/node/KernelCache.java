package dev.hone.node;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Code;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The kernels that a machine has compiled. One library may hold those of several problems, so all are dropped together. */
final class KernelCache {
    /** Each kernel's MLIR stays in memory as its key. */
    private static final long MAX_CHARACTERS = 32L << 20;

    private static final int MAX_KERNELS = 4096;

    private final KernelSource source;
    private final Workspace workspace;
    private final Map<Code, KernelSource.Result> compiled = new HashMap<>();
    private Path directory;
    private long characters;

    KernelCache(KernelSource source, Workspace workspace) {
        this.source = source;
        this.workspace = workspace;
        directory = workspace.newDirectory();
    }

    /** Compiles those that are missing, in one batch. */
    void compile(List<Code> kernels) {
        List<Code> missing = kernels.stream()
                .filter(code -> !compiled.containsKey(code))
                .distinct()
                .toList();
        if (!missing.isEmpty()) {
            compiled.putAll(source.compile(missing, directory));
            characters += missing.stream().mapToLong(Code::size).sum();
        }
    }

    KernelSource.Result get(Code code) {
        compile(List.of(code));
        return requireNonNull(compiled.get(code));
    }

    boolean isFull() {
        return characters > MAX_CHARACTERS || compiled.size() > MAX_KERNELS;
    }

    /** The runner must have let go of the kernels. */
    void clear() {
        compiled.clear();
        characters = 0;
        Workspace.remove(directory);
        directory = workspace.newDirectory();
    }
}
