package dev.hone.tuner.tuning;

import dev.hone.model.HoneException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * How a run ended.
 *
 * @param libraries each shared library that was exported
 * @param errors what was wrong with kernels that could not be tuned or exported, or with the workers
 */
public record Summary(
        List<TuningResult> results, List<Path> libraries, List<HoneException> errors, List<String> warnings) {
    public static final Summary EMPTY = new Summary(List.of(), List.of(), List.of(), List.of());

    public Summary plus(Summary other) {
        return new Summary(
                join(results, other.results),
                join(libraries, other.libraries),
                join(errors, other.errors),
                join(warnings, other.warnings));
    }

    private static <T> List<T> join(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    public boolean isSuccess() {
        return errors.isEmpty()
                && results.stream().allMatch(result -> result.winner().isPresent());
    }
}
