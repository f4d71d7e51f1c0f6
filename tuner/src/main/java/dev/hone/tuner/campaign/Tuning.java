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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Takes one plan through its search and its final. */
final class Tuning implements Task {
    /** Larger batches compile no faster, and leave the search longer without news. */
    private static final int BATCH = 8;

    /** The search stops once this many candidates have taken down their workers. */
    private static final int MOST_LOST = 3;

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
    private final Backlog backlog;
    private Allowance allowance;

    /** A proposal that waits for the first outcome of its variant. */
    private Optional<Configuration> held = Optional.empty();

    private Phase phase = Phase.SEARCHING;
    private boolean finalPending;
    private int finalsLost;
    private boolean dry;
    private boolean safeDefaultTried;
    private boolean incumbentTried;
    private int measuredNow;
    private Optional<String> obstacle = Optional.empty();

    Tuning(Plan plan, Settings settings, Ledger ledger, Allowance allowance) {
        this.plan = plan;
        this.settings = settings;
        this.ledger = ledger;
        this.allowance = allowance;
        backlog = new Backlog(ledger.losses());
        search = settings.search(plan.space());
        blame = new Blame(plan);
        // Those that passed go first, since a failure is read in their light.
        ledger.trials().stream()
                .sorted(Comparator.comparing(trial -> trial.outcome() instanceof Outcome.Rejected))
                .forEach(trial -> learn(new Configuration(trial.configuration()), trial.outcome()));
    }

    void allow(Allowance time) {
        allowance = time;
    }

    @Override
    public Optional<Job> next(long now, int workers) {
        if (phase == Phase.SEARCHING) {
            Optional<Job> trials = trials(now, workers);
            if (trials.isPresent() || backlog.size() > 0) {
                return trials;
            }
            boolean unchanged = measuredNow == 0
                    && ledger.winner()
                            .filter(winner -> winner.tried() == ledger.size())
                            .isPresent();
            phase = unchanged || !hasBest() ? Phase.DONE : Phase.DECIDING;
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

    /** Until one has passed, candidates go out one at a time: its time is the scale for every worker's ratios. */
    private Optional<Job> trials(long now, int workers) {
        if (ledger.lost() >= MOST_LOST) {
            backlog.dropWaiting();
            return Optional.empty();
        }
        if (!hasBest() && backlog.hasLeased()) {
            return Optional.empty();
        }
        // With many workers, small batches keep more of the search informed.
        int size = hasBest() ? Math.clamp(Math.max(BATCH, ledger.size()) / workers, 1, BATCH) : 1;
        if (!backlog.hasWaiting()) {
            long room = room(now, workers);
            propose(room, Math.min(size, Math.ceilDiv(room, workers)));
        }
        List<Candidate> batch = backlog.take(size);
        return batch.isEmpty()
                ? Optional.empty()
                : Optional.of(new Job.Measure(
                        plan.problem(),
                        batch,
                        ledger.best(),
                        plan.target().trialTime(),
                        settings.profile().timeout()));
    }

    private boolean hasBest() {
        return ledger.ranked().findAny().isPresent();
    }

    private int begun() {
        return ledger.size() + backlog.size();
    }

    /** How many more candidates the limits allow now. The default is tried whatever the time. */
    private long room(long now, int workers) {
        return Math.min(
                settings.trials(plan.space()) - begun(),
                Math.max(begun() == 0 ? 1 : 0, allowance.trialsLeft(now, workers) - backlog.size()));
    }

    /** Fills a batch. Proposals that are judged without a worker take up room, but no place in it. */
    private void propose(long room, long batch) {
        long goal = begun() + room;
        long full = backlog.size() + batch;
        for (int repeats = 0; begun() < goal && backlog.size() < full && !dry; ) {
            int before = begun();
            Optional<Configuration> proposal =
                    held.or(() -> before == plan.space().variantCount() && !safeDefaultTried
                            ? Optional.of(safeDefault())
                            : search.propose());
            held = proposal.filter(this::mustWait);
            if (proposal.isEmpty() || held.isPresent()) {
                break;
            }
            admit(proposal.get());
            repeats = begun() == before ? repeats + 1 : 0;
            dry = repeats == MOST_REPEATS;
        }
        // Past the limits, so that a short search cannot replace a longer one's winner without meeting it.
        if (backlog.size() == 0 && !incumbentTried) {
            incumbentTried = true;
            ledger.incumbent().ifPresent(this::admit);
        }
        if (backlog.size() == 0 && !safeDefaultTried && !hasBest()) {
            admit(safeDefault());
        }
    }

    private boolean mustWait(Configuration proposal) {
        return blame.awaitsVerdict(proposal)
                && backlog.configurations().stream()
                        .anyMatch(other -> other.variant().equals(proposal.variant()));
    }

    private Configuration safeDefault() {
        safeDefaultTried = true;
        return plan.safeDefault();
    }

    /** Has it measured, unless its outcome is known or on its way. */
    private void admit(Configuration configuration) {
        if (search.isAbandoned(configuration)) {
            return;
        }
        Candidate candidate;
        try {
            candidate = plan.candidate(configuration);
        } catch (HoneException refused) {
            record(
                    ledger.refusalKey(configuration),
                    configuration,
                    new Outcome.Rejected(new Failure(Failure.Kind.COMPILE, refused.render())));
            return;
        }
        ledger.recall(candidate.key(), configuration)
                .ifPresentOrElse(known -> learn(configuration, known), () -> backlog.add(candidate, configuration));
    }

    /** The fastest few, and the stored winner, which is replaced only by one that beats it here. */
    private List<Candidate> finalists() {
        return Stream.concat(
                        ledger.incumbent().flatMap(ledger::passed).stream(),
                        ledger.ranked().limit(settings.profile().finalists()))
                .distinct()
                .map(ledger::candidate)
                .toList();
    }

    @Override
    public void accept(Report report) {
        switch (report) {
            case Report.Trial(String key, Outcome outcome) -> settle(key, outcome);
            case Report.PartnerFailed(String key, Failure failure) -> reject(key, new Outcome.Rejected(failure));
            case Report.Finals finals -> decide(finals);
            case Report.Unjudgeable(String reason) -> {
                obstacle = Optional.of(reason);
                phase = Phase.DONE;
            }
            case Report.Linked _, Report.Unlinked _ -> throw new IllegalArgumentException("no library was asked for");
        }
    }

    private void settle(String key, Outcome outcome) {
        backlog.settle(key).ifPresent(configuration -> {
            measuredNow++;
            allowance.count();
            record(key, configuration, outcome);
        });
    }

    /** Of a candidate that had passed. */
    private void reject(String key, Outcome.Rejected rejected) {
        ledger.passed(key).ifPresent(trial -> record(key, new Configuration(trial.configuration()), rejected));
    }

    @Override
    public Optional<Job> rest(Job job) {
        if (!(job instanceof Job.Measure measure)) {
            return Optional.of(job);
        }
        List<Candidate> unsettled = backlog.unsettled(measure.candidates());
        return unsettled.isEmpty() || isDone()
                ? Optional.empty()
                : Optional.of(new Job.Measure(
                        measure.problem(), unsettled, measure.best(), measure.time(), measure.timeout()));
    }

    @Override
    public void takeBack(Job job) {
        if (job instanceof Job.Measure measure) {
            backlog.putBack(measure.candidates());
        } else {
            finalPending = false;
        }
    }

    @Override
    public void lose(Job job, String worker) {
        String losses = "%d workers in turn were lost while they ran %s; the last was %s";
        if (job instanceof Job.Measure measure) {
            measure.candidates().forEach(candidate -> ledger.recordLoss(candidate, worker));
            if (backlog.lose(measure.candidates())) {
                String message = losses.formatted(Backlog.MOST_LOSSES, "it", worker)
                        + "\nIf the machines were to blame, --retry measures it again.";
                settle(
                        measure.candidates().getFirst().key(),
                        new Outcome.Rejected(new Failure(Failure.Kind.LOST, message)));
            }
        } else if (++finalsLost < Backlog.MOST_LOSSES) {
            takeBack(job);
        } else {
            accept(new Report.Unjudgeable(losses.formatted(finalsLost, "its final", worker)));
        }
    }

    /** If a finalist fails the stricter checks, the final is held again with the next in its place. */
    private void decide(Report.Finals finals) {
        finalPending = false;
        Map<String, Outcome.Measured> passed = new LinkedHashMap<>();
        for (Report.Trial trial : finals.trials()) {
            switch (trial.outcome()) {
                case Outcome.Measured measured -> passed.put(trial.candidate(), measured);
                case Outcome.Rejected rejected -> reject(trial.candidate(), rejected);
            }
        }
        if (passed.size() == finals.trials().size()) {
            List<String> warnings = new ArrayList<>(finals.warnings());
            if (ledger.lost() >= MOST_LOST) {
                warnings.add("the search stopped early, since %d candidates took down their workers"
                        .formatted(ledger.lost()));
            }
            ledger.crown(passed, warnings);
            phase = Phase.DONE;
        } else if (!hasBest()) {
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
            return phase == Phase.DONE ? 1 : Allowance.SEARCH_SHARE;
        }
        double byTrials = (double) ledger.size()
                / Math.min(settings.trials(plan.space()), plan.space().size());
        return Allowance.SEARCH_SHARE * Math.min(1, Math.max(byTrials, allowance.used(now)));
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
