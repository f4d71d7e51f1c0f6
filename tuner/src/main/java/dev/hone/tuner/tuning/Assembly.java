package dev.hone.tuner.tuning;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Scheduler;
import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.StagePlan;
import dev.hone.tuner.search.Configuration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/**
 * A function that is tuned stage by stage: how its stages divide the effort, and the configurations of the whole that
 * their results add up to.
 */
public record Assembly(Plan function, List<StagePlan> stages) {
    /** A stage with this share of the function's time gets as many trials as a whole kernel would. */
    private static final double FULL_SHARE = 0.25;

    /** A stage with less keeps its default schedule. */
    private static final double MIN_SHARE = 0.01;

    /** With fewer, a search does not repay its final. */
    private static final int MIN_TRIALS = 4;

    /**
     * Each stage's part of its variant's time. That is by the default schedule, so that it stays as it is while the stages
     * are tuned, and by an estimate until each has been tried.
     */
    Map<StagePlan, Double> shares(Function<Plan, DatabaseLog> logs) {
        boolean tried = stages.stream()
                .map(StagePlan::plan)
                .map(logs)
                .allMatch(log -> log.size() > 0 || log.obstacle().isPresent());
        ToDoubleFunction<StagePlan> time = stage -> tried
                ? stage.stage().calls()
                        * logs.apply(stage.plan()).defaultScore().orElse(0)
                : stage.estimate();
        Map<Configuration, Double> totals = new LinkedHashMap<>();
        stages.forEach(stage -> totals.merge(stage.variant(), time.applyAsDouble(stage), Double::sum));
        Map<StagePlan, Double> shares = new LinkedHashMap<>();
        for (StagePlan stage : stages) {
            double own = time.applyAsDouble(stage);
            shares.put(stage, own == 0 ? 0 : own / totals.getOrDefault(stage.variant(), own));
        }
        return shares;
    }

    /**
     * The share by which a stage's effort goes. Among very many stages, one of half the mean size still counts. One whose
     * default failed must find a schedule that works, however small it is.
     */
    double claim(double share, DatabaseLog log) {
        return log.defaultFailure().isPresent() ? FULL_SHARE : share * Math.max(1, 2 * MIN_SHARE * stages.size());
    }

    /**
     * Rejects the function's trials that run a stage whose default was wrong alone, unless under a schedule that passed
     * alone. The stage's own check is the sharper one, since later stages can hide a fault.
     */
    public void rejectFaulty(DatabaseLog own, Function<Plan, DatabaseLog> logs) {
        Supplier<Map<Configuration, Optional<Candidate>>> assembled =
                Suppliers.memoize(() -> Maps.toMap(configurations(logs), function::offered));
        for (StagePlan stage : stages) {
            DatabaseLog log = logs.apply(stage.plan());
            Optional<Failure> fault = log.defaultFailure()
                    .filter(failure -> failure.kind() == Failure.Kind.WRONG || failure.kind() == Failure.Kind.CRASH);
            if (fault.isEmpty()) {
                continue;
            }
            int number = stage.stage().number();
            Set<Map<String, String>> sound = log.ranked()
                    .map(trial -> KnobNames.own(number, stage.inFunction(new Configuration(trial.configuration()))))
                    .collect(Collectors.toSet());

            Failure failure = new Failure(
                    fault.get().kind(),
                    "its stage %d failed when it was checked alone: %s"
                            .formatted(number, fault.get().message()));
            Predicate<Configuration> isSound = configuration ->
                    !configuration.variant().equals(stage.variant().values())
                            || configuration.equals(function.safeDefault())
                            || sound.contains(KnobNames.own(number, configuration.values()));
            // An assembly's code may be stored under another configuration that gives it too.
            Set<String> soundKeys = Maps.filterKeys(assembled.get(), isSound::test).values().stream()
                    .flatMap(Optional::stream)
                    .map(Candidate::key)
                    .collect(Collectors.toSet());
            for (StoredTrial trial : own.ranked().toList()) {
                if (!isSound.test(new Configuration(trial.configuration())) && !soundKeys.contains(trial.key())) {
                    own.record(new StoredTrial(trial.key(), trial.configuration(), new Outcome.Rejected(failure)));
                }
            }
        }
    }

    /** The part of a whole kernel's effort that a stage with some share of the time gets. */
    static double effort(double share) {
        return share >= MIN_SHARE ? Math.min(1, share / FULL_SHARE) : 0;
    }

    /** For a stage with some share of the time, where a whole kernel gets a number of trials. The default is among them. */
    static long trials(double share, long whole) {
        return effort(share) == 0 ? 1 : Math.min(whole, Math.max(MIN_TRIALS, Math.round(effort(share) * whole)));
    }

    /**
     * For each variant, the stages' winners together. A stage timed alone finds its input in its own threads' caches, which
     * may not be so in the function, so the alternative is each stage's fastest trial that does not run in row tiles.
     */
    public List<Configuration> configurations(Function<Plan, DatabaseLog> logs) {
        List<Configuration> configurations = new ArrayList<>();
        for (Configuration variant : function.space().variants()) {
            configurations.add(assemble(variant, logs.andThen(Assembly::winner)));
            configurations.add(assemble(
                    variant, logs.andThen(log -> fastestUnfused(log).or(() -> winner(log)))));
        }
        return configurations.stream().distinct().toList();
    }

    /** The configuration of the whole in which one stage has one of its own, and the others have their defaults. */
    static Configuration withOnly(StagePlan stage, Configuration own) {
        return stage.variant().with(Scheduler.BY_STAGE).with(stage.inFunction(own));
    }

    private Configuration assemble(Configuration variant, Function<Plan, Optional<Configuration>> choice) {
        Map<String, String> knobs = new LinkedHashMap<>(Scheduler.BY_STAGE);
        for (StagePlan stage : stages) {
            if (stage.variant().equals(variant)) {
                choice.apply(stage.plan())
                        .filter(stage.plan().space()::contains)
                        .ifPresent(own -> knobs.putAll(stage.inFunction(own)));
            }
        }
        return variant.with(knobs);
    }

    private static Optional<Configuration> winner(DatabaseLog log) {
        return log.winner()
                .map(winner -> winner.configuration())
                .or(() -> log.ranked().findFirst().map(StoredTrial::configuration))
                .map(Configuration::new);
    }

    private static Optional<Configuration> fastestUnfused(DatabaseLog log) {
        return log.ranked()
                .map(StoredTrial::configuration)
                .filter(values -> "false".equals(values.get(Knobs.FUSE_ROWS.name())))
                .findFirst()
                .map(Configuration::new);
    }
}
