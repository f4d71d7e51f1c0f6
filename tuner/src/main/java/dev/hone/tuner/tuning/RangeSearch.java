package dev.hone.tuner.tuning;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Interval;
import dev.hone.model.Job;
import dev.hone.model.Problem;
import dev.hone.results.RangeSplit;
import dev.hone.results.SizeResult;
import dev.hone.results.SizeTime;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.range.CheckedSizes;
import dev.hone.tuner.range.RangeGrid;
import dev.hone.tuner.range.RangeGrid.Cell;
import dev.hone.tuner.range.RangeSplitter;
import dev.hone.tuner.tuning.SizeHistory.Check;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.SequencedMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * Makes a range's winner of its anchors' winners, in a live run and in a bundle alike. Those are timed against each other
 * in each cell, the times divide the range into parts, and each part's variant is checked throughout it. A candidate that
 * fails anywhere is rejected, and its anchor chooses another.
 *
 * <p>What is left to do follows from the log and the anchors' trials alone, so a search can end at any point.
 */
public final class RangeSearch {
    /** A size that was fatal to one candidate is tried on so many of an anchor's fastest, which often share the fault. */
    private static final int SUSPECTS = 16;

    /**
     * One anchor's search.
     *
     * @param settled whether it has chosen its winner, or can have none
     */
    public record Anchor(
            Shape shape, TuningTask task, BooleanSupplier settled, Function<StoredTrial, CheckedSizes> checks) {}

    /**
     * The problems of a range.
     *
     * @param at may throw a {@link HoneException}
     * @param limit the tiles for whose checks there are problems, unless there is one for every size
     */
    public record Problems(Function<Shape, Problem> at, Optional<CheckedSizes> limit) {}

    private record Contender(Anchor anchor, StoredTrial trial) {
        String key() {
            return trial.key();
        }
    }

    private record Comparison(Check check, List<Contender> contenders) {}

    private final Shape range;
    private final List<Anchor> anchors;
    private final Problems problems;
    private final TuningTask.Options options;
    private final RangeLog log;
    private final List<Cell> cells;
    private final SizeHistory history = new SizeHistory();

    private final Queue<Comparison> waiting = new ArrayDeque<>();
    private final List<SizeTask> begun = new ArrayList<>();
    private int checkedNow;
    private boolean gaveUp;

    /** The variants of the split, once it is complete. */
    private List<Contender> serving = List.of();

    public RangeSearch(Shape range, List<Anchor> anchors, Problems problems, TuningTask.Options options, RangeLog log) {
        this.range = range;
        this.anchors = anchors;
        this.problems = problems;
        this.options = options;
        this.log = log;
        cells = RangeGrid.cells(range);
        log.results().forEach(history::add);
    }

    /** Empty while it waits for reports or for its anchors, and once it is done. */
    public Optional<DeviceRun.Assignment> next(long now, int workers) {
        begun.removeIf(Task::isDone);
        if (!isDone() && begun.isEmpty() && waiting.isEmpty()) {
            waiting.addAll(plan());
        }
        return assign(now, workers).or(() -> beginMore(now, workers));
    }

    private Optional<DeviceRun.Assignment> assign(long now, int workers) {
        return begun.stream()
                .filter(task -> !task.isLeased())
                .findFirst()
                .flatMap(task -> DeviceRun.Assignment.next(task, now, workers));
    }

    /** A lone worker compiles the references of several sizes at once. */
    private Optional<DeviceRun.Assignment> beginMore(long now, int workers) {
        CompileAhead ahead = new CompileAhead(options.timeout());
        int limit = begun.size() + (workers == 1 ? CompileAhead.MAX_TASKS : 1);
        while (!waiting.isEmpty() && begun.size() < limit && !ahead.isFull()) {
            begin(waiting.remove()).ifPresent(task -> {
                begun.add(task);
                ahead.add(task, now);
            });
        }
        return workers == 1 && begun.size() > 1 && !ahead.isDone()
                ? DeviceRun.Assignment.next(ahead, now, workers)
                : assign(now, workers);
    }

    private Optional<SizeTask> begin(Comparison comparison) {
        Shape size = comparison.check.size();
        Consumer<String> failure = reason -> giveUp("it cannot be checked at %s: %s".formatted(describe(size), reason));
        try {
            Job.Compare job = new Job.Compare(
                    problems.at.apply(size),
                    comparison.contenders.stream()
                            .map(each -> each.anchor.task.candidate(each.trial))
                            .toList(),
                    comparison.check.inputs(),
                    options.trialTime().multipliedBy(comparison.contenders.size()),
                    options.timeout());
            return Optional.of(new SizeTask(size, job, this::record, failure));
        } catch (HoneException error) {
            failure.accept(error.render().replaceFirst("^error: ", ""));
            return Optional.empty();
        }
    }

    /** Rejections are stored first. A process that ends in between then leaves no winner that is known to be wrong. */
    private void record(SizeResult result) {
        history.add(result);
        if (!result.failures().isEmpty()) {
            abandonRound();
            rejectFaulty();
        }
        log.record(result);
        checkedNow++;
    }

    private void abandonRound() {
        waiting.clear();
        begun.removeIf(task -> !task.isLeased());
    }

    private void rejectFaulty() {
        history.faults()
                .forEach((key, fault) -> anchors.forEach(anchor ->
                        anchor.task.reject(key, at(range, fault.check().size(), fault.failure()))));
    }

    /** A failure that says at which of a range's sizes it showed. */
    public static Failure at(Shape range, Shape size, Failure failure) {
        return new Failure(failure.kind(), "at %s: %s".formatted(size.describe(range.ranged()), failure.message()));
    }

    private void giveUp(String reason) {
        abandonRound();
        if (!gaveUp) {
            log.recordObstacle(reason);
        }
        gaveUp = true;
    }

    /** The next round of comparisons. With none, the search is done or waits for an anchor. */
    private List<Comparison> plan() {
        rejectFaulty();
        List<Comparison> suspects = suspects();
        if (!suspects.isEmpty() || !anchors.stream().allMatch(anchor -> anchor.settled.getAsBoolean())) {
            return suspects;
        }
        SequencedMap<String, Contender> winners = new LinkedHashMap<>();
        anchors.forEach(anchor -> winner(anchor).ifPresent(winner -> winners.put(winner.key(), winner)));
        SequencedMap<Cell, SequencedMap<String, Double>> nanos = new LinkedHashMap<>();
        List<Comparison> untimed = new ArrayList<>();
        for (Cell cell : cells) {
            List<Contender> contenders = winners.values().stream()
                    .filter(winner -> winner.anchor.shape.contains(cell.box()))
                    .toList();
            if (contenders.isEmpty()) {
                giveUp(unserved(cell));
                return List.of();
            }
            history.nanosTogether(Lists.transform(contenders, Contender::key), cell.timedAt())
                    .ifPresentOrElse(
                            times -> nanos.put(cell, times),
                            () -> untimed.add(
                                    new Comparison(new Check(cell.timedAt(), Job.Checks.BOUNDS), contenders)));
        }
        return untimed.isEmpty() ? check(RangeSplitter.split(range, nanos), winners) : untimed;
    }

    private static Optional<Contender> winner(Anchor anchor) {
        TrialLog trials = anchor.task.log();
        return trials.incumbentKey()
                .flatMap(trials::passed)
                .filter(_ -> trials.obstacle().isEmpty() && !trials.needsFinal())
                .map(trial -> new Contender(anchor, trial));
    }

    private String unserved(Cell cell) {
        List<Anchor> near = anchors.stream()
                .filter(anchor -> anchor.shape.contains(cell.box()))
                .toList();
        String otherwise = near.stream().allMatch(anchor -> anchor.task.log().size() == 0)
                ? "no candidate has been tried"
                : "every candidate was rejected";
        return "nothing serves %s: %s"
                .formatted(
                        describe(cell.box()),
                        near.stream()
                                .flatMap(anchor -> obstacle(anchor).stream())
                                .findFirst()
                                .orElse(otherwise));
    }

    private Optional<String> obstacle(Anchor anchor) {
        return anchor.task
                .log()
                .obstacle()
                .map(reason -> "at %s, %s".formatted(describe(anchor.shape.at(anchor.shape.sizes())), reason));
    }

    /** The likely winners that have not yet passed a check that another candidate failed. */
    private List<Comparison> suspects() {
        Stream<String> tried = anchors.stream()
                .flatMap(anchor -> anchor.task.log().trials().stream())
                .map(StoredTrial::key);
        List<Comparison> comparisons = new ArrayList<>();
        for (Check check : history.fatal(tried).toList()) {
            for (Anchor anchor : anchors) {
                List<Contender> contenders = anchor.task
                        .log()
                        .finalists(SUSPECTS)
                        .filter(trial -> anchor.shape.hasSize(check.size()) && !history.hasPassed(trial.key(), check))
                        .map(trial -> new Contender(anchor, trial))
                        .toList();
                if (!contenders.isEmpty()) {
                    comparisons.add(new Comparison(check, contenders));
                }
            }
        }
        return comparisons;
    }

    /** The checks that some parts still lack. With none, those are the range's winner. */
    private List<Comparison> check(List<RangeSplitter.Served> split, Map<String, Contender> winners) {
        List<Comparison> missing = new ArrayList<>();
        List<RangeSplit.Part> parts = new ArrayList<>();
        List<SizeTime> cellTimes = new ArrayList<>();
        for (RangeSplitter.Served part : split) {
            Contender variant = requireNonNull(winners.get(part.variant()));
            SequencedMap<Shape, SizeTime> passed = history.times(variant.key(), part.box());
            CheckedSizes checks = variant.anchor.checks.apply(variant.trial);
            checks.missing(
                            range,
                            part,
                            history.passed(variant.key(), part.box()),
                            problems.limit.orElse(checks).pool(range, part.cells()))
                    .forEach((size, inputs) -> missing.add(new Comparison(new Check(size, inputs), List.of(variant))));
            SequencedMap<String, SizeTime> times = new LinkedHashMap<>();
            passed.forEach((size, time) -> times.put(size.toString(), time));
            parts.add(new RangeSplit.Part(
                    part.box().toString(),
                    variant.anchor.shape.toString(),
                    variant.key(),
                    variant.trial.configuration(),
                    times));
            part.cells().forEach(cell -> cellTimes.add(requireNonNull(passed.get(cell.timedAt()))));
        }
        if (missing.isEmpty()) {
            log.recordSplit(new RangeSplit(
                    parts,
                    new SizeTime(
                            mean(cellTimes, SizeTime::nanos),
                            new Interval(
                                    mean(cellTimes, time -> time.interval().low()),
                                    mean(cellTimes, time -> time.interval().high())))));
            serving = split.stream()
                    .map(part -> requireNonNull(winners.get(part.variant())))
                    .toList();
        }
        return missing;
    }

    private static double mean(List<SizeTime> times, ToDoubleFunction<SizeTime> nanos) {
        return Math.exp(
                times.stream().mapToDouble(nanos).map(Math::log).average().orElseThrow());
    }

    private String describe(Shape sizes) {
        return sizes.describe(range.ranged());
    }

    /** It goes on if another range that has one of its anchors finds a variant wrong. */
    public boolean isDone() {
        return gaveUp
                || (!serving.isEmpty()
                        && serving.stream()
                                .allMatch(variant -> variant.anchor
                                        .task
                                        .log()
                                        .passed(variant.key())
                                        .isPresent()));
    }

    /** From 0 to 1. A range has about twice as many sizes to check as it has cells. */
    double progress() {
        return isDone()
                ? 1
                : (double) checkedNow / Math.max(2 * cells.size(), checkedNow + begun.size() + waiting.size() + 1);
    }

    /** Empty unless a worker has one of its jobs. */
    Optional<String> activity() {
        return begun.stream()
                .filter(task -> !task.isDone())
                .findFirst()
                .map(task -> "checking " + describe(task.size()));
    }
}
