package dev.hone.tuner.bundle;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import dev.hone.results.RangeSplit;
import dev.hone.results.RangeTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.SizeResult;
import dev.hone.results.Winner;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.RangePlan;
import dev.hone.tuner.range.RangeGrid;
import dev.hone.tuner.tuning.RangeResult;
import dev.hone.tuner.tuning.ReportMetadata;
import dev.hone.tuner.tuning.TuningResult;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Merges a results file's records of ranges, once the trials of their anchors are in the database. */
final class RangeImporter {
    private final ResultsDatabase database;
    private final RangeTable table;
    private final Path project;
    private final Supplier<Long> run;
    private final Consumer<String> warnings;
    private final List<TuningResult> anchors = new ArrayList<>();

    /** The device's key for each of the bundle's that is current. */
    private final Map<String, String> keys = new HashMap<>();

    RangeImporter(ResultsDatabase database, Path project, Supplier<Long> run, Consumer<String> warnings) {
        this.database = database;
        this.project = project;
        this.run = run;
        this.warnings = warnings;
        table = new RangeTable(database);
    }

    void addAnchor(TuningResult anchor, Map<String, String> ownKeys) {
        anchors.add(anchor);
        keys.putAll(ownKeys);
    }

    /**
     * Returns the ranges that have a winner or never will. One with a stale anchor is left out, which that anchor's error explains.
     *
     * @param records by their checksums
     * @param merged hears the checksum of each record that is stored
     */
    List<RangeResult> merge(
            Map<String, ResultRecord.OfRange> records, Predicate<String> isFresh, Consumer<String> merged) {
        List<RangeResult> results = new ArrayList<>();
        Set<TuningResult> reached = Sets.newIdentityHashSet();
        records.entrySet().stream()
                .collect(groupingBy(
                        entry -> List.of(
                                entry.getValue().kernel(), entry.getValue().range()),
                        LinkedHashMap::new,
                        toList()))
                .values()
                .forEach(own -> plan(own.getFirst().getValue()).ifPresent(plan -> {
                    RangeResult result = merge(plan, own, isFresh, merged);
                    if (result.split().isPresent() || result.obstacle().isPresent()) {
                        results.add(result);
                        reached.addAll(result.anchors());
                    }
                }));
        anchors.stream()
                .filter(anchor -> !reached.contains(anchor))
                .forEach(anchor -> warnings.accept(
                        "a range of %s is not checked throughout, and has no winner yet; run the bundle's `%s` again with the same results file, or make a new bundle"
                                .formatted(anchor.plan().subject().kernel(), BundleRuntime.SCRIPT)));
        return results;
    }

    private Optional<RangePlan> plan(ResultRecord.OfRange record) {
        Shape range = Shape.parse(record.range());
        List<Shape> shapes = RangeGrid.anchors(range);
        List<Plan> plans = shapes.stream()
                .flatMap(shape -> anchors.stream()
                        .map(TuningResult::plan)
                        .filter(plan -> plan.subject().kernel().equals(record.kernel())
                                && plan.instance().shape().equals(shape))
                        .limit(1))
                .toList();
        return Optional.of(new RangePlan(range, plans)).filter(_ -> plans.size() == shapes.size());
    }

    private RangeResult merge(
            RangePlan plan,
            List<Map.Entry<String, ResultRecord.OfRange>> records,
            Predicate<String> isFresh,
            Consumer<String> merged) {
        Optional<RangeSplit> found = Optional.empty();
        Optional<String> obstacle = Optional.empty();
        boolean changed = false;
        for (Map.Entry<String, ResultRecord.OfRange> record : records) {
            if (!isCurrent(record.getValue())) {
                continue;
            }
            boolean fresh = isFresh.test(record.getKey());
            switch (record.getValue()) {
                case ResultRecord.AtSize at
                when fresh ->
                    table.save(
                            run.get(),
                            plan.subject(),
                            new SizeResult(
                                    at.result().size(),
                                    at.result().checks(),
                                    stored(at.result().times()),
                                    stored(at.result().failures())));
                case ResultRecord.AtSize _ -> {}
                case ResultRecord.Divided divided -> {
                    found = fresh ? Optional.of(stored(divided.split())) : Optional.empty();
                    obstacle = Optional.empty();
                }
                case ResultRecord.Unserved unserved -> obstacle = Optional.of(unserved.reason());
            }
            if (fresh) {
                merged.accept(record.getKey());
                changed = true;
            }
        }
        Optional<RangeSplit> split = choose(plan, found);
        RangeResult result = RangeResult.among(anchors, plan, split, obstacle.filter(_ -> split.isEmpty()));
        if (changed) {
            ReportMetadata.open(database, run.get(), project, plan);
            result.store(database, run.get(), project);
            ReportMetadata.close(database, result);
        }
        return result;
    }

    private boolean isCurrent(ResultRecord.OfRange record) {
        return keys.keySet()
                .containsAll(
                        switch (record) {
                            case ResultRecord.AtSize at ->
                                Sets.union(
                                        at.result().times().keySet(),
                                        at.result().failures().keySet());
                            case ResultRecord.Divided divided -> divided.split().variants();
                            case ResultRecord.Unserved _ -> Set.<String>of();
                        });
    }

    /** A stored split that is still sound gives way only to one that is made of the anchors' stored winners. */
    private Optional<RangeSplit> choose(RangePlan plan, Optional<RangeSplit> found) {
        List<TuningResult> own = RangeResult.among(anchors, plan, Optional.empty(), Optional.empty())
                .anchors();
        Set<String> winners = own.stream()
                .flatMap(anchor -> anchor.winner().stream())
                .map(Winner::key)
                .collect(toSet());
        Predicate<RangeSplit> isSound = split -> split.parts().stream()
                .allMatch(part -> own.stream()
                        .filter(anchor -> anchor.plan().subject().shape().equals(part.anchor()))
                        .flatMap(anchor -> anchor.trials().stream())
                        .anyMatch(trial -> trial.key().equals(part.key())
                                && trial.failure().isEmpty()));
        return found.filter(isSound)
                .filter(split -> winners.containsAll(split.variants()))
                .or(() -> database.winner(plan.subject())
                        .flatMap(winner -> table.split(winner.key()))
                        .filter(isSound))
                .or(() -> found.filter(isSound));
    }

    private <T> Map<String, T> stored(Map<String, T> byKey) {
        return byKey.entrySet().stream()
                .collect(toMap(entry -> requireNonNull(keys.get(entry.getKey())), Map.Entry::getValue));
    }

    private RangeSplit stored(RangeSplit split) {
        return new RangeSplit(
                split.parts().stream()
                        .map(part -> new RangeSplit.Part(
                                part.box(),
                                part.anchor(),
                                requireNonNull(keys.get(part.key())),
                                part.configuration(),
                                part.times()))
                        .toList(),
                split.mean());
    }
}
