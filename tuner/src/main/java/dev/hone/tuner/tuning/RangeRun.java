package dev.hone.tuner.tuning;

import dev.hone.results.RangeSplit;
import dev.hone.results.RangeTable;
import dev.hone.results.SizeResult;
import dev.hone.tuner.plan.RangePlan;
import dev.hone.tuner.search.Configuration;
import java.util.List;
import java.util.Optional;

/** One range's part of a live run: a search over its anchors' runs and the database. */
final class RangeRun implements RangeLog {
    static final String UNFINISHED = "no worker was left to finish its search";

    private final RangePlan plan;
    private final PlanRuns searches;
    private final RunConfig config;
    private final long run;
    private final RangeTable table;
    private final RangeSearch search;
    private Optional<RangeSplit> split = Optional.empty();
    private Optional<String> obstacle = Optional.of(UNFINISHED);

    /** Its anchors' searches have begun. */
    RangeRun(RangePlan plan, PlanRuns searches, RunConfig config, long run) {
        this.plan = plan;
        this.searches = searches;
        this.config = config;
        this.run = run;
        table = new RangeTable(config.database());
        List<RangeSearch.Anchor> anchors = plan.anchors().stream()
                .map(anchor -> {
                    TuningTask task = searches.find(anchor).orElseThrow().task();
                    return new RangeSearch.Anchor(
                            anchor.instance().shape(),
                            task,
                            task::isDone,
                            trial -> anchor.checkedSizes(new Configuration(trial.configuration())));
                })
                .toList();
        search = new RangeSearch(
                plan.range(),
                anchors,
                new RangeSearch.Problems(plan::problemAt, Optional.empty()),
                config.settings().options(plan.anchors().getFirst().target()),
                this);
    }

    RangeSearch search() {
        return search;
    }

    Optional<String> activity() {
        return search.activity().map(activity -> plan.subject() + ": " + activity);
    }

    @Override
    public List<SizeResult> results() {
        return table.results(plan.subject());
    }

    @Override
    public void record(SizeResult result) {
        table.save(run, plan.subject(), result);
    }

    @Override
    public void recordSplit(RangeSplit found) {
        split = Optional.of(found);
        obstacle = Optional.empty();
        result(searches.results())
                .store(config.database(), run, config.project().path());
    }

    @Override
    public void recordObstacle(String reason) {
        split = Optional.empty();
        obstacle = Optional.of(reason);
    }

    /** Given the results of all plans. */
    RangeResult result(List<TuningResult> all) {
        return RangeResult.among(all, plan, split, obstacle);
    }
}
