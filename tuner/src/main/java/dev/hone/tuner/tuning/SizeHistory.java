package dev.hone.tuner.tuning;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.results.SizeResult;
import dev.hone.results.SizeTime;
import dev.hone.tuner.kernel.Shape;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.Stream;

/** What a kernel's ranged candidates have done at exact shapes, by their keys. */
final class SizeHistory {
    /** An exact shape, and the inputs that candidates meet there. */
    record Check(Shape size, Job.Checks inputs) {
        static Check of(SizeResult result) {
            return new Check(Shape.parse(result.size()), result.checks());
        }
    }

    record Fault(Check check, Failure failure) {}

    private final ListMultimap<Shape, SizeResult> results = LinkedListMultimap.create();
    private final Map<String, Fault> faults = new HashMap<>();

    void add(SizeResult result) {
        Check check = Check.of(result);
        results.put(check.size, result);
        result.failures().forEach((key, failure) -> faults.putIfAbsent(key, new Fault(check, failure)));
    }

    /** The first of each candidate that has one. */
    Map<String, Fault> faults() {
        return faults;
    }

    /** The checks that one of some candidates has failed, and those that any had before it was given another chance. */
    Stream<Check> fatal(Stream<String> keys) {
        return Stream.concat(
                        keys.flatMap(key -> Stream.ofNullable(faults.get(key))).map(Fault::check),
                        results.values().stream()
                                .filter(SizeResult::isForgotten)
                                .map(Check::of))
                .distinct();
    }

    boolean hasPassed(String key, Check check) {
        return results.get(check.size).stream()
                .anyMatch(result -> result.times().containsKey(key)
                        && (result.checks() == Job.Checks.ALL || result.checks() == check.inputs));
    }

    /** The inputs that a candidate has passed on, at each size of a box at which it has. */
    Map<Shape, Job.Checks> passed(String key, Shape box) {
        return Maps.toMap(
                times(key, box).keySet(),
                size -> hasPassed(key, new Check(size, Job.Checks.ALL)) ? Job.Checks.ALL : Job.Checks.BOUNDS);
    }

    /** Its latest time at each of those sizes, from the least to the greatest. */
    SequencedMap<Shape, SizeTime> times(String key, Shape box) {
        SequencedMap<Shape, SizeTime> times = new LinkedHashMap<>();
        results.keySet().stream()
                .filter(box::hasSize)
                .sorted(Comparator.comparing(
                        size -> size.sizes().values(), Comparators.lexicographical(Comparator.<Long>naturalOrder())))
                .forEach(size -> results.get(size).stream()
                        .flatMap(result -> Stream.ofNullable(result.times().get(key)))
                        .forEach(time -> times.put(size, time)));
        return times;
    }

    /** Empty unless one job has timed them all, since only such times can be compared. */
    Optional<SequencedMap<String, Double>> nanosTogether(List<String> keys, Shape size) {
        return results.get(size).reversed().stream()
                .map(SizeResult::times)
                .filter(times -> times.keySet().containsAll(keys))
                .findFirst()
                .map(times -> new LinkedHashMap<>(
                        Maps.toMap(keys, key -> requireNonNull(times.get(key)).nanos())));
    }
}
