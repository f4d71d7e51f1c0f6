package dev.hone.tuner.tuning;

import static java.util.stream.Collectors.toMap;

import dev.hone.model.HoneException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;

/**
 * How a run ended.
 *
 * @param results of the exact shapes
 * @param libraries each shared library that was exported
 * @param errors what was wrong with kernels that could not be tuned or exported, or with the workers
 */
public record Summary(
        List<TuningResult> results,
        List<RangeResult> ranges,
        List<Path> libraries,
        List<HoneException> errors,
        List<String> warnings) {
    public static final Summary EMPTY = new Summary(List.of(), List.of(), List.of(), List.of());

    public Summary(
            List<TuningResult> results, List<Path> libraries, List<HoneException> errors, List<String> warnings) {
        this(results, List.of(), libraries, errors, warnings);
    }

    /** Takes the results of all plans, and leaves those of anchors to their ranges. */
    public static Summary of(List<TuningResult> all, List<RangeResult> ranges) {
        return new Summary(
                all.stream()
                        .filter(result -> !result.plan().subject().isAnchor())
                        .toList(),
                ranges,
                List.of(),
                List.of(),
                List.of());
    }

    /** Of the exact shapes and of the anchors, each once. */
    public List<TuningResult> searches() {
        return Stream.concat(results.stream(), ranges.stream().flatMap(range -> range.anchors().stream()))
                .collect(toMap(
                        result -> result.plan().subject(), result -> result, (first, _) -> first, LinkedHashMap::new))
                .values()
                .stream()
                .toList();
    }

    public Summary plus(Summary other) {
        return new Summary(
                join(results, other.results),
                join(ranges, other.ranges),
                join(libraries, other.libraries),
                join(errors, other.errors),
                join(warnings, other.warnings));
    }

    private static <T> List<T> join(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    public boolean isSuccess() {
        return errors.isEmpty()
                && results.stream().allMatch(result -> result.winner().isPresent())
                && ranges.stream().allMatch(range -> range.split().isPresent());
    }
}
