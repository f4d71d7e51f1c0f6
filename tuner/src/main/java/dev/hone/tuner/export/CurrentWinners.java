package dev.hone.tuner.export;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.hone.frontend.source.Source;
import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.Library;
import dev.hone.results.Export;
import dev.hone.results.RangeSplit;
import dev.hone.results.RangeTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.RunResults;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.kernel.Instance;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.search.Configuration;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the stored winners that today's sources still give. Several paths may share a database, and a kernel's name
 * stands for one function in all of them: that of the last path to be tuned that has one of the name.
 */
public final class CurrentWinners {
    private final Optional<Project> project;
    private final ListMultimap<Subject, Plan> plans;
    private final ResultsDatabase database;
    private final Map<String, Project> others = new HashMap<>();
    private final Map<String, Kernel> kernels = new HashMap<>();

    /** The plans are those of this run. */
    public CurrentWinners(Project project, List<Plan> plans, ResultsDatabase database) {
        this(Optional.of(project), plans, database);
    }

    private CurrentWinners(Optional<Project> project, List<Plan> plans, ResultsDatabase database) {
        this.project = project;
        this.plans = Multimaps.index(plans, Plan::subject);
        this.database = database;
    }

    /** Outside a run, where each kernel stays with the path that the database names. This only reads the database. */
    public static CurrentWinners asStored(ResultsDatabase database) {
        return new CurrentWinners(Optional.empty(), List.of(), database);
    }

    /** Those for a target's device and toolchain. Each winner that is left out gets a warning. */
    public List<CurrentWinner> on(Target target, Consumer<String> warnings) {
        List<CurrentWinner> currentWinners = new ArrayList<>();
        for (Winner winner : database.winners(target.device().name())) {
            List<CurrentWinner> parts = parts(winner, target);
            currentWinners.addAll(parts);
            if (parts.isEmpty()) {
                warnings.accept(
                        "the stored winner for %s is not exported, since its source, configuration, toolchain, device or Hone itself has changed; tune it again, or remove it with --prune"
                                .formatted(winner.subject()));
            }
        }
        Set<String> clashes = new LinkedHashSet<>();
        List<CurrentWinner> kept = withoutClashes(currentWinners, clashes::add);
        clashes.forEach(warnings);
        return kept;
    }

    /** Whether every winner of an export is current for the device and the toolchain that it was made with. */
    public boolean hold(Export export) {
        Target then = Target.ofWinners(export.device(), export.toolchain());
        Set<String> keys = on(then, _ -> {}).stream()
                .map(current -> current.winner().key())
                .collect(Collectors.toSet());
        return Manifest.entries(export).stream()
                .allMatch(entry -> keys.contains(entry.path("key").asText()));
    }

    /** Whether today's sources no longer give a winner, with the toolchain of the run that timed it. */
    public boolean isOutdated(Winner winner, Device device) {
        return new RunResults(database)
                .toolchain(winner)
                .filter(toolchain ->
                        ifCurrent(winner, Target.ofWinners(device, toolchain)).isEmpty())
                .isPresent();
    }

    /** One project cannot have both {@code x} and {@code x_shapes}, but two can. */
    private static List<CurrentWinner> withoutClashes(List<CurrentWinner> currentWinners, Consumer<String> warnings) {
        Set<String> taken = currentWinners.stream()
                .flatMap(current -> (current.part().isPresent()
                                ? Stream.of(Library.SHAPES, Library.RANGES)
                                : Stream.of(Library.SHAPES))
                        .map(current.winner().subject().kernel()::concat))
                .collect(Collectors.toSet());
        List<CurrentWinner> kept = new ArrayList<>();
        for (CurrentWinner current : currentWinners) {
            Subject subject = current.winner().subject();
            if (taken.contains(subject.kernel())) {
                warnings.accept("the winner for %s is not exported, since hone_%s lists another kernel's shapes"
                        .formatted(subject, subject.kernel()));
            } else {
                kept.add(current);
            }
        }
        return kept;
    }

    /** Today's text of the file that has a winner's kernel, if one still has it. */
    Optional<Source> source(Winner winner) {
        return HoneException.unlessThrown(() -> kernel(winner).source());
    }

    /** Of a range, its first part. */
    Optional<CurrentWinner> ifCurrent(Winner winner, Target target) {
        return parts(winner, target).stream().findFirst();
    }

    /** The winner of an exact shape, or every part of a range. None if any is out of date, or has been found wrong. */
    private List<CurrentWinner> parts(Winner winner, Target target) {
        Function<String, Optional<Plan>> planAt =
                shape -> HoneException.unlessThrown(() -> plan(winner, shape, target.as(winner.origin())));
        if (!winner.subject().isRange()) {
            return planAt
                    .apply(winner.subject().shape())
                    .flatMap(plan -> plan.current(new Configuration(winner.configuration()), winner.key())
                            .map(candidate -> new CurrentWinner(winner, plan, candidate, Optional.empty())))
                    .stream()
                    .toList();
        }
        List<RangeSplit.Part> parts = new RangeTable(database)
                .split(winner.key())
                .map(RangeSplit::parts)
                .orElse(List.of());
        // The header's formulas are those of the whole range, which an edit can change while every part's code stays.
        Optional<Instance> whole = HoneException.unlessThrown(
                () -> kernel(winner).at(Shape.parse(winner.subject().shape())));
        Function<String, Optional<Plan>> anchorAt = planAt.andThen(found -> found.filter(plan -> whole.flatMap(range ->
                        HoneException.unlessThrown(() -> plan.instance().requireBuffersOf(range)))
                .isPresent()));
        Map<String, Optional<Plan>> anchors = new HashMap<>();
        List<CurrentWinner> current = parts.stream()
                .filter(part -> database.hasPassed(part.key()))
                .flatMap(part -> anchors
                        .computeIfAbsent(part.anchor(), anchorAt)
                        .flatMap(plan -> plan.current(new Configuration(part.configuration()), part.key())
                                .map(candidate -> new CurrentWinner(winner, plan, candidate, Optional.of(part))))
                        .stream())
                .toList();
        return current.size() == parts.size() ? current : List.of();
    }

    private Plan plan(Winner winner, String shape, Target then) {
        Subject subject =
                new Subject(winner.subject().kernel(), shape, winner.subject().device());
        Kernel kernel = kernel(winner);
        return plans.get(subject).stream()
                .filter(plan -> plan.target().equals(then))
                .findAny()
                .orElseGet(() -> new Plan(kernel.at(Shape.parse(shape)), then));
    }

    private Kernel kernel(Winner winner) {
        return kernels.computeIfAbsent(winner.subject().kernel(), name -> {
            Optional<Kernel> own = project.flatMap(tuned -> HoneException.unlessThrown(() -> tuned.kernel(name)));
            if (own.isPresent()) {
                database.claim(name, project.orElseThrow().path().toString());
                return own.get();
            }
            return others.computeIfAbsent(winner.origin().project(), path -> Project.load(Path.of(path)))
                    .kernel(name);
        });
    }
}
