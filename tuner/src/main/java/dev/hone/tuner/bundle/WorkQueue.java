package dev.hone.tuner.bundle;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.range.CheckedSizes;
import dev.hone.tuner.tuning.CandidateSource;
import dev.hone.tuner.tuning.PendingCandidates;
import dev.hone.tuner.tuning.RangeSearch;
import dev.hone.tuner.tuning.Ranking;
import dev.hone.tuner.tuning.TuningTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The order of a session's jobs. Every task's first candidates go before any task's later ones, in a few passes that
 * grow, since coming back to a task may mean running its reference again.
 *
 * <p>Under a budget each task's first pass ends in a final. That gives it a winner early, and shows how much time to keep
 * for its last final. So does a range's first split, which follows its anchors' first finals.
 */
final class WorkQueue {
    private static final int FIRST_PASS = 8;
    private static final int GROWTH = 4;

    /** Finals get this many times what they took before. */
    private static final int MARGIN = 2;

    /** A task's compiled candidates, in the bundle's order. */
    private final class FixedList implements CandidateSource {
        private final BundleManifest.Payload payload;
        private final FileLog log;

        FixedList(BundleManifest.Payload payload, FileLog log) {
            this.payload = payload;
            this.log = log;
        }

        @Override
        public void propose(PendingCandidates pending, int batch, long now, int workers) {
            log.untried().stream().limit(batch).forEach(key -> pending.add(candidate(key), log.configuration(key)));
        }

        @Override
        public Candidate candidate(StoredTrial trial) {
            return candidate(trial.key());
        }

        private Candidate candidate(String key) {
            return requireNonNull(payload.candidates().get(key));
        }

        /** Only a task's last final is worth it. */
        @Override
        public boolean hasTimeForLongFinal() {
            return !log.needsTrials() && hasTime(log, log.jobTime().multipliedBy(Ranking.EXTRA_TIME + 1));
        }
    }

    private record Item(BundleManifest.Payload payload, TuningTask task, FileLog log) {}

    private record RangeItem(List<Item> anchors, RangeRecords log, Supplier<RangeSearch> search) {}

    private final List<RangeItem> ranges = new ArrayList<>();

    private final List<Item> items = new ArrayList<>();
    private final BiConsumer<Job, Consumer<Report>> machine;
    private final Optional<Duration> budget;
    private final Supplier<Duration> elapsed;

    WorkQueue(BiConsumer<Job, Consumer<Report>> machine, Optional<Duration> budget, Supplier<Duration> elapsed) {
        this.machine = machine;
        this.budget = budget;
        this.elapsed = elapsed;
    }

    void add(BundleManifest.Payload payload, TuningTask.Options options, FileLog log) {
        items.add(new Item(payload, new TuningTask(payload.problem(), options, new FixedList(payload, log), log), log));
    }

    /** After all payloads. */
    void add(BundleManifest.RangePayload payload, TuningTask.Options options, RangeRecords log) {
        List<Item> own = payload.anchors().stream().map(items::get).toList();
        List<RangeSearch.Anchor> anchors = own.stream()
                .map(item -> new RangeSearch.Anchor(
                        Shape.parse(item.log.task().shape()),
                        item.task,
                        () -> !item.log.needsFinal(),
                        trial -> requireNonNull(payload.checks().get(trial.key()))))
                .toList();
        RangeSearch.Problems problems = new RangeSearch.Problems(
                size -> payload.problemAt(size, own.getFirst().payload.problem()),
                payload.checks().values().stream().reduce(CheckedSizes::plus));
        ranges.add(new RangeItem(own, log, () -> new RangeSearch(log.range(), anchors, problems, options, log)));
    }

    void run() {
        for (long depth = FIRST_PASS; pass(depth); ) {
            depth *= GROWTH;
        }
        items.forEach(this::decide);
        ranges.forEach(this::split);
    }

    /** Says whether another pass has anything to do. */
    private boolean pass(long depth) {
        boolean more = false;
        for (Item item : items) {
            FileLog log = item.log();
            while (log.added() < depth && canTry(log)) {
                // One at a time, so that the budget is checked before each.
                Job job = item.task().nextTrials(1, elapsed.get().toNanos(), 1).orElseThrow();
                machine.accept(job, item.task()::accept);
                item.task().rest(job).ifPresent(item.task()::takeBack);
            }
            if (!log.needsTrials() || (budget.isPresent() && !log.hasFinal())) {
                decide(item);
            }
            ranges.stream()
                    .filter(range -> range.anchors.stream().anyMatch(anchor -> anchor.log.equals(log))
                            && awaitsFirstSplit(range))
                    .forEach(this::split);
            more |= canTry(log);
        }
        return more;
    }

    private boolean awaitsFirstSplit(RangeItem range) {
        return budget.isPresent()
                && range.log.split().isEmpty()
                && range.log.obstacle().isEmpty()
                && range.anchors.stream().allMatch(anchor -> anchor.log.hasFinal() || anchor.log.isFinished());
    }

    private void split(RangeItem range) {
        RangeSearch search = range.search.get();
        while (!search.isDone()) {
            search.next(elapsed.get().toNanos(), 1)
                    .ifPresentOrElse(
                            next -> machine.accept(next.job(), next.task()::accept),
                            () -> range.anchors.forEach(this::decide));
        }
    }

    private void decide(Item item) {
        while (item.log().needsFinal()) {
            machine.accept(item.task().nextFinal(), item.task()::accept);
        }
    }

    /** Half of a budget always goes to trials, so that however short it is, each session gets further. */
    private boolean canTry(FileLog log) {
        return log.needsTrials()
                && (hasTime(log, log.longestTrial())
                        || elapsed.get().multipliedBy(2).compareTo(budget.orElseThrow()) < 0);
    }

    /** Whether some work on a task would leave time for its final, for the others that are due, and to split each range again. */
    private boolean hasTime(FileLog log, Duration work) {
        Duration finals = items.stream()
                .map(Item::log)
                .filter(each -> each.equals(log) || each.needsFinal())
                .flatMap(each -> each.lastFinal().stream())
                .reduce(Duration.ZERO, Duration::plus);
        Duration splits = ranges.stream().map(range -> range.log.took()).reduce(Duration.ZERO, Duration::plus);
        return budget.isEmpty()
                || elapsed.get()
                                .plus(work)
                                .plus(splits)
                                .plus(finals.multipliedBy(MARGIN))
                                .compareTo(budget.get())
                        < 0;
    }
}
