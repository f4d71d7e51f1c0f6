package dev.hone.model;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Top-level MLIR operations whose entry is {@code i32 kernel(void **arguments, void *scratch)}: a pointer for each
 * parameter of its {@link Signature}, and aligned scratch memory. It returns 0, or the number of the check that failed.
 *
 * <p>So that kernels can share a module, the entry is not named until the module is written.
 *
 * @param externals the functions that it calls and does not define
 * @param definitions the text between the places where the entry's name goes. Every symbol that it defines starts so
 */
public record CpuCode(List<External> externals, List<String> definitions, long scratchBytes) implements Code {
    /**
     * The thread pool's {@code void (void function(void *data, i64 part), void *data, i64 parts)}. Parts run in any order,
     * on any number of threads. No library's prefix starts with an underscore, so none exports this symbol.
     */
    public static final String PARALLEL_FOR = "_hone_parallel_for";

    public record External(String symbol, String declaration) implements Serializable {}

    /** Kernels as one module, each under the name of its entry. */
    public static String module(Map<String, CpuCode> kernels) {
        Stream<String> declarations = kernels.values().stream()
                .flatMap(code -> code.externals.stream())
                .distinct()
                .map(External::declaration);
        Stream<String> definitions =
                kernels.entrySet().stream().map(named -> String.join(named.getKey(), named.getValue().definitions));
        return Stream.concat(declarations, definitions).collect(joining());
    }

    @Override
    public String mlir() {
        return module(Map.of("kernel", this));
    }

    @Override
    public long size() {
        return definitions.stream().mapToLong(String::length).sum();
    }

    public boolean usesThreads() {
        return externals.stream().anyMatch(external -> external.symbol.equals(PARALLEL_FOR));
    }
}
