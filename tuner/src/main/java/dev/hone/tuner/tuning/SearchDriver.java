package dev.hone.tuner.tuning;

import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Search;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One plan's search: it turns proposals into batches for workers, and their outcomes into trials. */
final class SearchDriver {
    /** A batch at the start of a search. Larger ones compile faster, and leave the search longer without news. */
    private static final int FIRST_BATCH = 8;

    private static final int LARGEST_BATCH = 32;

    /** Each candidate's code stays in memory while a worker has it. */
    private static final int MAX_PENDING = 2000;

    /** Past the first batch, the candidates under way are at most this part of those that are known. */
    private static final int KNOWN_PER_PENDING = 3;

    /** The search stops once this many candidates have taken down their workers. */
    private static final int MAX_LOST = 3;

    /**
     * After this many proposals in a row that emit known code, the search draws at random. After as many more, the
     * space is taken to hold nothing new.
     */
    private static final int MAX_REPEATS = 300;

    /** A second score that is this many times lower corrects the first. A smaller step is noise between copies of a job. */
    private static final double CORRECTION = 1.5;

    private final Plan plan;
    private final Settings settings;
    private final TrialLog log;
    private final BudgetScheduler.Slot time;
    private final Search search;
    private final FailureAttribution attribution;
    private final PendingCandidates backlog;

    /** Those that have a trial, or one on its way. */
    private final Set<Map<String, String>> variants = new HashSet<>();

    /** The keys of the trials, known or under way, that were scored against a partner whose score has since been corrected. */
    private final Set<String> outdated = new HashSet<>();

    /** A proposal that waits for the first outcome of its variant. */
    private Optional<Configuration> held = Optional.empty();

    private boolean informed;
    private boolean dry;
    private boolean outOfTime;
    private boolean safeDefaultTried;
    private boolean rivalsTried;
    private int measured;

    SearchDriver(Plan plan, Settings settings, TrialLog log, BudgetScheduler.Slot time) {
        this.plan = plan;
        this.settings = settings;
        this.log = log;
        this.time = time;
        backlog = new PendingCandidates(log.losses());
        search = settings.search(plan.space());
        attribution = new FailureAttribution(plan);
        // Those that passed go first, since a failure is read in their light.
        log.trials().stream()
                .sorted(Comparator.comparing(trial -> trial.outcome() instanceof Outcome.Rejected))
                .forEach(trial -> {
                    time.recall(TrialLog.score(trial.outcome()));
                    learn(new Configuration(trial.configuration()), trial.outcome());
                });
    }

    /** Until one has passed, candidates go out one at a time: its time is the scale for every worker's ratios. */
    Optional<Job> next(long now, int workers) {
        if (isCutShort()) {
            backlog.dropWaiting();
            return Optional.empty();
        }
        if (!log.hasBest() && backlog.hasLeased()) {
            return Optional.empty();
        }
        int pending = Math.clamp(log.size() / KNOWN_PER_PENDING, FIRST_BATCH, MAX_PENDING);
        int size = log.hasBest() ? Math.clamp(pending / workers, 1, LARGEST_BATCH) : 1;
        if (!outdated.isEmpty() && backlog.size() == 0) {
            remeasure(time.trialsLeft(now, workers));
        }
        if (!backlog.hasWaiting() && outdated.isEmpty()) {
            long room = room(now, workers);
            outOfTime = time.trialsLeft(now, workers) == 0;
            propose(room, Math.min(size, Math.ceilDiv(room, workers)));
        }
        List<Candidate> batch = backlog.take(size);
        return batch.isEmpty()
                ? Optional.empty()
                : Optional.of(new Job.Measure(
                        plan.problem(),
                        batch,
                        log.partner(),
                        plan.target().trialTime(),
                        settings.profile().timeout()));
    }

    /** Only with nothing under way, so that a report cannot be taken for the answer to a later job. */
    private void remeasure(long affordable) {
        log.ranked()
                .filter(trial -> outdated.contains(trial.key()))
                .limit(Math.min(affordable, Job.Partner.MAX_REMEASURED))
                .forEach(trial -> backlog.add(log.candidate(trial), new Configuration(trial.configuration())));
        outdated.clear();
    }

    boolean isWaiting() {
        return backlog.size() > 0;
    }

    private boolean isCutShort() {
        return log.lost() >= MAX_LOST;
    }

    List<String> warnings() {
        return isCutShort()
                ? List.of("the search stopped early, since " + log.lost() + " candidates took down their workers")
                : List.of();
    }

    boolean ranOutOfTime() {
        return outOfTime;
    }

    /** How many candidates this run has measured. */
    int measured() {
        return measured;
    }

    private int begun() {
        return log.size() + backlog.size();
    }

    /** How many more candidates the limits allow now. The default is tried whatever the time. */
    private long room(long now, int workers) {
        return Math.min(
                settings.trials(plan.space()) - begun(),
                Math.max(begun() == 0 ? 1 : 0, time.trialsLeft(now, workers) - backlog.size()));
    }

    /** Fills a batch. Proposals that are judged without a worker take no place in it, and next to no time. */
    private void propose(long room, long batch) {
        long limit = room <= 0 ? 0 : Math.min(settings.trials(plan.space()), begun() + room + MAX_REPEATS);
        long full = backlog.size() + batch;
        for (int repeats = 0; begun() < limit && backlog.size() < full && !dry; ) {
            int before = begun();
            Optional<Configuration> proposal = held.isPresent() ? held : proposal(repeats >= MAX_REPEATS);
            held = proposal.filter(this::mustWait);
            if (proposal.isEmpty() || held.isPresent()) {
                break;
            }
            admit(proposal.get());
            repeats = begun() == before && !search.coversAll() ? repeats + 1 : 0;
            dry = repeats == 2 * MAX_REPEATS;
        }
        // Past the limits, since no winner is chosen without meeting the default and the stored winner.
        if (backlog.size() == 0 && !rivalsTried) {
            rivalsTried = true;
            admit(plan.space().defaults());
            log.incumbent().ifPresent(this::admit);
        }
        if (backlog.size() == 0 && !safeDefaultTried && !log.hasBest()) {
            admit(safeDefault());
        }
    }

    private Optional<Configuration> proposal(boolean stuck) {
        if (begun() == 0 && !search.isAbandoned(plan.space().defaults())) {
            return Optional.of(plan.space().defaults());
        }
        if (variants.size() == plan.space().variantCount() && !safeDefaultTried) {
            return Optional.of(safeDefault());
        }
        // As late as can be, so that it has the most to go on, and a finished search does not pay for it.
        if (!informed) {
            informed = true;
            search.inform(log.experience());
        }
        return stuck ? search.scatter() : search.propose();
    }

    private boolean mustWait(Configuration proposal) {
        return attribution.awaitsVerdict(proposal)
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
        variants.add(configuration.variant());
        Candidate candidate;
        try {
            candidate = plan.candidate(configuration);
        } catch (HoneException refused) {
            record(
                    log.refusalKey(configuration),
                    configuration,
                    new Outcome.Rejected(new Failure(Failure.Kind.COMPILE, refused.render())));
            return;
        }
        log.recall(candidate.key(), configuration)
                .ifPresentOrElse(known -> learn(configuration, known), () -> backlog.add(candidate, configuration));
    }

    /** Only the first answer for a candidate counts, unless a later one corrects its score. */
    void settle(String key, Outcome outcome) {
        List<Configuration> twins = backlog.settle(key);
        if (!twins.isEmpty()) {
            measured += log.passed(key).isPresent() ? 0 : 1;
            time.count(TrialLog.score(outcome));
            record(key, twins.getFirst(), outcome);
            twins.stream().skip(1).forEach(twin -> learn(twin, outcome));
        } else if (outcome instanceof Outcome.Measured again) {
            log.passed(key)
                    .filter(trial -> TrialLog.score(trial.outcome()).orElseThrow() > CORRECTION * again.score())
                    .ifPresent(trial -> correct(trial, again));
        }
    }

    private void correct(StoredTrial partner, Outcome.Measured again) {
        log.ranked().map(StoredTrial::key).forEach(outdated::add);
        outdated.addAll(backlog.keys());
        outdated.remove(partner.key());
        time.recall(TrialLog.score(again));
        record(partner.key(), new Configuration(partner.configuration()), again);
    }

    /** Of a candidate that had passed. */
    void reject(String key, Outcome.Rejected rejected) {
        log.passed(key).ifPresent(trial -> record(key, new Configuration(trial.configuration()), rejected));
    }

    Optional<Job> rest(Job.Measure job) {
        List<Candidate> unsettled = backlog.unsettled(job.candidates());
        return unsettled.isEmpty()
                ? Optional.empty()
                : Optional.of(new Job.Measure(job.problem(), unsettled, job.partner(), job.time(), job.timeout()));
    }

    void takeBack(Job.Measure job) {
        backlog.putBack(job.candidates());
    }

    boolean isSuspect(Job.Measure job) {
        return job.candidates().stream().anyMatch(backlog::isSuspect);
    }

    void lose(Job.Measure job, List<String> workers) {
        workers.forEach(worker -> job.candidates().forEach(candidate -> log.recordLoss(candidate, worker)));
        if (backlog.lose(job.candidates(), workers.size())) {
            String message = "one worker after another was lost while it ran this; the last was " + workers.getLast()
                    + "\n" + "If the machines were to blame, --retry measures it again.";
            settle(job.candidates().getFirst().key(), new Outcome.Rejected(new Failure(Failure.Kind.LOST, message)));
        }
    }

    private void record(String key, Configuration configuration, Outcome outcome) {
        log.record(key, configuration, outcome);
        learn(configuration, outcome);
    }

    private void learn(Configuration configuration, Outcome outcome) {
        variants.add(configuration.variant());
        search.learn(configuration, TrialLog.score(outcome));
        if (attribution.condemns(configuration, outcome)) {
            search.abandon(configuration);
        }
    }
}
