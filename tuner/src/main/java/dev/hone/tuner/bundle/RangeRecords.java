package dev.hone.tuner.bundle;

import dev.hone.model.HoneException;
import dev.hone.results.RangeSplit;
import dev.hone.results.SizeResult;
import dev.hone.results.SizeTime;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.range.RangeGrid;
import dev.hone.tuner.tuning.RangeLog;
import dev.hone.tuner.tuning.Ranking;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One range's records in a results file. Like a {@link FileLog}, it changes only by replaying them. */
final class RangeRecords implements RangeLog {
    private final String kernel;
    private final String range;
    private final Supplier<Duration> jobTime;
    private final Consumer<ResultRecord.OfRange> file;
    private final List<SizeResult> results = new ArrayList<>();
    private Optional<RangeSplit> split = Optional.empty();
    private Optional<String> obstacle = Optional.empty();
    private Duration took = Duration.ZERO;

    /** @param file writes a record, and once it is on disk passes it to {@link #replay} */
    RangeRecords(String kernel, String range, Supplier<Duration> jobTime, Consumer<ResultRecord.OfRange> file) {
        this.kernel = kernel;
        this.range = range;
        this.jobTime = jobTime;
        this.file = file;
    }

    /** Whether its shapes and times make sense, and a split holds each size of the range once. */
    static boolean isSound(ResultRecord.OfRange record) {
        return HoneException.unlessThrown(() -> {
                    Shape range = Shape.parse(record.range());
                    return range.isRanged()
                            && switch (record) {
                                case ResultRecord.AtSize at ->
                                    isSizeOf(range, at.result().size())
                                            && at.result().times().values().stream()
                                                    .allMatch(RangeRecords::isSound);
                                case ResultRecord.Divided divided ->
                                    isSound(divided.split().mean())
                                            && isPartition(
                                                    range, divided.split().parts());
                                case ResultRecord.Unserved _ -> true;
                            };
                })
                .orElse(false);
    }

    private static boolean isSound(SizeTime time) {
        return Ranking.isTime(time.nanos())
                && Ranking.isTime(time.interval().low())
                && Ranking.isTime(time.interval().high());
    }

    private static boolean isSizeOf(Shape box, String text) {
        return box.hasSize(Shape.parse(text));
    }

    private static boolean isWithin(Shape inner, Shape outer) {
        return outer.contains(inner) && outer.bounds().size() == inner.bounds().size();
    }

    private static boolean isPartition(Shape range, List<RangeSplit.Part> parts) {
        List<Shape> boxes = parts.stream().map(part -> Shape.parse(part.box())).toList();
        return RangeGrid.cells(range).stream()
                        .allMatch(cell -> boxes.stream()
                                        .filter(box -> box.contains(cell.box()))
                                        .count()
                                == 1)
                && parts.stream().allMatch(part -> {
                    Shape box = Shape.parse(part.box());
                    return isWithin(box, range)
                            && isWithin(box, Shape.parse(part.anchor()))
                            && !part.times().isEmpty()
                            && part.times().entrySet().stream()
                                    .allMatch(time -> isSizeOf(box, time.getKey()) && isSound(time.getValue()));
                });
    }

    /** Passes over those of other ranges. */
    void replay(ResultRecord.OfRange record) {
        if (!record.kernel().equals(kernel) || !record.range().equals(range)) {
            return;
        }
        switch (record) {
            case ResultRecord.AtSize at -> {
                results.add(at.result());
                took = took.plus(at.took());
                split = split.filter(last -> Collections.disjoint(
                        last.variants(), at.result().failures().keySet()));
            }
            case ResultRecord.Divided divided -> {
                split = Optional.of(divided.split());
                obstacle = Optional.empty();
            }
            case ResultRecord.Unserved unserved -> obstacle = Optional.of(unserved.reason());
        }
    }

    @Override
    public List<SizeResult> results() {
        return List.copyOf(results);
    }

    @Override
    public void record(SizeResult result) {
        file.accept(new ResultRecord.AtSize(kernel, range, jobTime.get(), result));
    }

    @Override
    public void recordSplit(RangeSplit found) {
        if (!split.equals(Optional.of(found)) || obstacle.isPresent()) {
            file.accept(new ResultRecord.Divided(kernel, range, found));
        }
    }

    @Override
    public void recordObstacle(String reason) {
        if (!obstacle.equals(Optional.of(reason))) {
            file.accept(new ResultRecord.Unserved(kernel, range, reason));
        }
    }

    String kernel() {
        return kernel;
    }

    Shape range() {
        return Shape.parse(range);
    }

    /** The latest, unless one of its variants has failed at some size since. */
    Optional<RangeSplit> split() {
        return split;
    }

    Optional<String> obstacle() {
        return obstacle;
    }

    /** How long its checks have taken so far. */
    Duration took() {
        return took;
    }
}
