package dev.hone.tuner.campaign;

import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Search;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Takes one plan through its search and its final. */
final class Tuning implements Task {
    /** Larger batches compile no faster, and leave the search longer without news. */
    private static final int BATCH = 8;

    /** The part of a shape's time that goes to the search. The rest is for the final and the export's check. */
    private static final double SEARCH_SHARE = 0.75;

    /** After this many proposals in a row that emit known code, the space is taken to hold nothing new. */
    private static final int MOST_REPEATS = 300;

    private enum Phase {
        SEARCHING,
        /** A final is due, or under way. */
        DECIDING,
        DONE
    }

    private final Plan plan;
    private final Settings settings;
    private final Ledger ledger;
    private final Search search;
    private final Blame blame;
    private final long start;
    private final long searchEnd;
    private final Map<String, Configuration> pending = new HashMap<>();
    /** A proposal that waits for the first outcome of its variant. */
    private Optional<Configuration> held = Optional.empty();

    private Phase phase = Phase.SEARCHING;
    private boolean finalPending;
    private boolean safeDefaultTried;
    private boolean incumbentTried;
    private int measuredNow;
    private Optional<String> obstacle = Optional.empty();

    /** It has {@code nanos} from {@code now}, if the run has a budget. */
    Tuning(Plan plan, Settings settings, Ledger ledger, long now, OptionalLong nanos) {
        this.plan = plan;
        this.settings = settings;
        this.ledger = ledger;
        start = now;
        searchEnd = nanos.isPresent()
                ? now
                        + (long) (SEARCH_SHARE * nanos.getAsLong())
                        - settings.profile().finalsTime().toNanos()
                : Long.MAX_VALUE;
        search = settings.search(plan.space());
        blame = new Blame(plan);
        // Those that passed go first, since a failure is read in their light.
        ledger.trials().stream()
                .sorted(Comparator.comparing(trial -> trial.outcome() instanceof Outcome.Rejected))
                .forEach(trial -> learn(new Configuration(trial.configuration()), trial.outcome()));
    }

    @Override
    public Optional<Job> next(long now) {
        if (phase == Phase.SEARCHING) {
            List<Candidate> batch = batch(room(now));
            if (!batch.isEmpty()) {
                Optional<Job.Partner> best = ledger.ranked().stream()
                        .findFirst()
                        .map(trial -> new Job.Partner(
                                ledger.candidate(trial),
                                Ledger.score(trial.outcome()).orElseThrow()));
                return Optional.of(new Job.Measure(
                        plan.problem(),
                        batch,
                        best,
                        plan.target().trialTime(),
                        settings.profile().timeout()));
            }
            if (!pending.isEmpty()) {
                return Optional.empty();
            }
            boolean unchanged = measuredNow == 0
                    && ledger.winner()
                            .filter(winner -> winner.tried() == ledger.size())
                            .isPresent();
            phase = unchanged || ledger.ranked().isEmpty() ? Phase.DONE : Phase.DECIDING;
        }
        if (phase == Phase.DONE || finalPending) {
            return Optional.empty();
        }
        finalPending = true;
        return Optional.of(new Job.Compare(
                plan.problem(),
                finalists(),
                settings.profile().finalsTime(),
                settings.profile().timeout()));
    }

    /** How many more candidates the limits allow now. The default is tried whatever the time. */
    private long room(long now) {
        int begun = ledger.size() + pending.size();
        long room = Math.min(BATCH, settings.trials(plan.space()) - begun);
        if (searchEnd == Long.MAX_VALUE) {
            return room;
        }
        if (now >= searchEnd) {
            return begun == 0 ? 1 : 0;
        }
        return Math.min(
                room, measuredNow == 0 ? 2 : Math.round((double) (searchEnd - now) * measuredNow / (now - start)));
    }

    private List<Candidate> batch(long room) {
        List<Candidate> batch = new ArrayList<>();
        long goal = ledger.size() + pending.size() + room;
        for (int repeats = 0; ledger.size() + pending.size() < goal && repeats < MOST_REPEATS; ) {
            int before = ledger.size() + pending.size();
            Optional<Configuration> proposal =
                    held.or(() -> before == plan.space().variantCount() && !safeDefaultTried
                            ? Optional.of(safeDefault())
                            : search.propose());
            held = proposal.filter(this::mustWait);
            if (proposal.isEmpty() || held.isPresent()) {
                break;
            }
            admit(proposal.get()).ifPresent(batch::add);
            repeats = ledger.size() + pending.size() == before ? repeats + 1 : 0;
        }
        // Past the limits, so that a short search cannot replace a longer one's winner without meeting it.
        if (pending.isEmpty() && !incumbentTried) {
            incumbentTried = true;
            ledger.incumbent().flatMap(this::admit).ifPresent(batch::add);
        }
        if (pending.isEmpty() && !safeDefaultTried && ledger.ranked().isEmpty()) {
            admit(safeDefault()).ifPresent(batch::add);
        }
        return batch;
    }

    private boolean mustWait(Configuration proposal) {
        return blame.awaitsVerdict(proposal)
                && pending.values().stream().anyMatch(other -> other.variant().equals(proposal.variant()));
    }

    private Configuration safeDefault() {
        safeDefaultTried = true;
        return plan.safeDefault();
    }

    /** The candidate to measure, unless its outcome is known or on its way. */
    private Optional<Candidate> admit(Configuration configuration) {
        if (search.isAbandoned(configuration)) {
            return Optional.empty();
        }
        Candidate candidate;
        try {
            candidate = plan.candidate(configuration);
        } catch (HoneException refused) {
            record(
                    ledger.refusalKey(configuration),
                    configuration,
                    new Outcome.Rejected(new Failure(Failure.Kind.COMPILE, refused.render())));
            return Optional.empty();
        }
        Optional<Outcome> known = ledger.recall(candidate.key(), configuration);
        if (known.isPresent()) {
            if (blame.condemns(configuration, known.get())) {
                search.abandon(configuration);
            }
            return Optional.empty();
        }
        return pending.putIfAbsent(candidate.key(), configuration) == null ? Optional.of(candidate) : Optional.empty();
    }

    /** The fastest few, and the stored winner, which is replaced only by one that beats it here. */
    private List<Candidate> finalists() {
        return Stream.concat(
                        ledger.incumbent().flatMap(ledger::passed).stream(),
                        ledger.ranked().stream().limit(settings.profile().finalists()))
                .distinct()
                .map(ledger::candidate)
                .toList();
    }

    @Override
    public void accept(Report report) {
        switch (report) {
            case Report.Trial(String key, Outcome outcome) -> {
                Configuration configuration = pending.remove(key);
                if (configuration != null) {
                    measuredNow++;
                    record(key, configuration, outcome);
                }
            }
            case Report.Finals finals -> decide(finals);
            case Report.Unjudgeable(String reason) -> {
                obstacle = Optional.of(reason);
                phase = Phase.DONE;
            }
            case Report.Linked _, Report.Unlinked _ -> throw new IllegalArgumentException("no library was asked for");
        }
    }

    /** If a finalist fails the stricter checks, the final is held again with the next in its place. */
    private void decide(Report.Finals finals) {
        finalPending = false;
        Map<String, Outcome.Measured> passed = new LinkedHashMap<>();
        for (Report.Trial trial : finals.trials()) {
            switch (trial.outcome()) {
                case Outcome.Measured measured -> passed.put(trial.candidate(), measured);
                case Outcome.Rejected rejected ->
                    record(
                            trial.candidate(),
                            new Configuration(ledger.trial(trial.candidate()).configuration()),
                            rejected);
            }
        }
        if (passed.size() == finals.trials().size()) {
            ledger.crown(passed, finals.warnings());
            phase = Phase.DONE;
        } else if (ledger.ranked().isEmpty()) {
            phase = Phase.SEARCHING;
        }
    }

    private void record(String key, Configuration configuration, Outcome outcome) {
        ledger.record(key, configuration, outcome);
        learn(configuration, outcome);
    }

    private void learn(Configuration configuration, Outcome outcome) {
        search.learn(configuration, Ledger.score(outcome));
        if (blame.condemns(configuration, outcome)) {
            search.abandon(configuration);
        }
    }

    @Override
    public boolean isDone() {
        return phase == Phase.DONE;
    }

    /** From 0 to 1. */
    double progress(long now) {
        if (phase != Phase.SEARCHING) {
            return phase == Phase.DONE ? 1 : SEARCH_SHARE;
        }
        double byTrials = (double) ledger.size()
                / Math.min(settings.trials(plan.space()), plan.space().size());
        double byTime = (double) (now - start) / Math.max(1, searchEnd - start);
        return SEARCH_SHARE * Math.min(1, Math.max(byTrials, byTime));
    }

    String activity() {
        return plan.subject() + (phase == Phase.SEARCHING ? ": " + ledger.size() + " tried" : ": final");
    }

    Standing standing() {
        return new Standing(
                plan,
                obstacle.isPresent() ? Optional.empty() : ledger.winner(),
                ledger.trials(),
                measuredNow,
                obstacle);
    }
}
