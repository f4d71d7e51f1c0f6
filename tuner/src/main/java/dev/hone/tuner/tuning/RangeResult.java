package dev.hone.tuner.tuning;

import dev.hone.results.RangeSplit;
import dev.hone.results.RangeTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.RangePlan;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * How one range ended.
 *
 * @param split empty unless every size is served
 * @param obstacle why not, if so
 */
public record RangeResult(
        RangePlan plan, Optional<RangeSplit> split, List<TuningResult> anchors, Optional<String> obstacle) {
    /** Picks the anchors' results from those of all plans. */
    public static RangeResult among(
            List<TuningResult> all, RangePlan plan, Optional<RangeSplit> split, Optional<String> obstacle) {
        List<Subject> anchors = plan.anchors().stream().map(Plan::subject).toList();
        return new RangeResult(
                plan,
                split,
                all.stream()
                        .filter(result -> anchors.contains(result.plan().subject()))
                        .toList(),
                obstacle);
    }

    /** The weaknesses of its variants' checks and timings. */
    public List<String> warnings() {
        List<String> variants = split.map(RangeSplit::variants).orElse(List.of());
        return anchors.stream()
                .flatMap(anchor -> anchor.winner().stream())
                .filter(winner -> variants.contains(winner.key()))
                .flatMap(winner -> winner.warnings().stream())
                .distinct()
                .toList();
    }

    public int tried() {
        return anchors.stream().mapToInt(anchor -> anchor.trials().size()).sum();
    }

    /** Makes the split the range's stored winner, unless it is that already. */
    public void store(ResultsDatabase database, long run, Path project) {
        RangeTable table = new RangeTable(database);
        Plan anchor = plan.anchors().getFirst();
        split.filter(_ -> !database.winner(plan.subject())
                        .flatMap(winner -> table.split(winner.key()))
                        .equals(split))
                .ifPresent(own -> table.save(
                        run,
                        plan.stored(),
                        own,
                        anchor.origin(project),
                        anchor.instance().kernel().source().text(),
                        tried(),
                        warnings()));
    }
}
