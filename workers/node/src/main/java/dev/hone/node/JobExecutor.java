package dev.hone.node;

import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.StageTimes;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import dev.hone.runner.Score;
import dev.hone.runner.Timing;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** Runs the jobs that check and time candidates. */
record JobExecutor(ProblemSession session, String worker) {
    private static final double PICOS_PER_NANO = 1000;

    /** A hand-written new best this quick on a CPU gets a finalist's checks at once, so that it cannot mislead the search. Others wait for the final. */
    private static final double QUICK_NANOS = 20e6;

    /** A trial's report, and the baseline's new measurement if its score proved stale. */
    private record Result(Report report, Optional<Outcome.Measured> retimedBaseline) {
        Result(Report report) {
            this(report, Optional.empty());
        }
    }

    void measure(Job.Measure job, Consumer<Report> reports) throws ProblemSession.NoReference {
        session.prepare(job.all(), job.timeout());
        Optional<Job.TimingBaseline> baseline = job.baseline();
        for (Candidate candidate : job.candidates()) {
            Result result = trial(job, candidate, baseline);
            if (result.retimedBaseline().isPresent()) {
                Outcome.Measured retimed = result.retimedBaseline().get();
                Candidate stale = baseline.orElseThrow().candidate();
                baseline = Optional.of(new Job.TimingBaseline(stale, retimed.score()));
                // A job that came with no baseline has no scale to correct but its own.
                job.baseline().ifPresent(_ -> reports.accept(new Report.Trial(stale.key(), retimed)));
            }
            Report report = result.report();
            if (report instanceof Report.Trial(String key, Outcome.Measured measured)
                    && (baseline.isEmpty() || measured.score() < baseline.get().bestScore())) {
                Optional<Failure> fault = (session.isOnGpu() ? session.plainNanos() : measured.score()) < QUICK_NANOS
                        ? session.validation().vet(candidate, job.timeout())
                        : Optional.empty();
                if (fault.isPresent()) {
                    report = new Report.Trial(key, new Outcome.Rejected(fault.get()));
                } else {
                    baseline = baseline.map(known -> known.after(() -> candidate, measured.score()))
                            .or(() -> Optional.of(new Job.TimingBaseline(candidate, measured.score())));
                }
            }
            reports.accept(report);
            if (report instanceof Report.BaselineFailed) {
                return;
            }
        }
    }

    /** A baseline's score may be another worker's, so with one the score is always a ratio to it as measured here. */
    private Result trial(Job.Measure job, Candidate candidate, Optional<Job.TimingBaseline> against)
            throws ProblemSession.NoReference {
        Duration deadline = session.deadline(
                against.stream().mapToDouble(Job.TimingBaseline::score).findAny(), job.timeout());
        Optional<Failure> failure = session.validation().trial(candidate, deadline, job.timeout());
        if (failure.isPresent()) {
            return new Result(new Report.Trial(candidate.key(), new Outcome.Rejected(failure.get())));
        }
        if (against.isEmpty()) {
            return new Result(new Report.Trial(candidate.key(), alone(candidate, job.time(), deadline)));
        }
        Candidate baseline = against.get().candidate();
        Optional<Failure> refusal = session.refusal(baseline);
        if (refusal.isPresent()) {
            return new Result(new Report.BaselineFailed(baseline.key(), refusal.get()));
        }
        double baselineScore = against.get().score();
        Request.TimingMode mode = new Request.TimingMode.Trial(against.get().bestScore() / baselineScore);
        Optional<Score> score = Score.measure(
                () -> session.time(List.of(candidate, baseline), job.time(), mode, deadline)
                                instanceof Reply.Timed(List<Timing> timings)
                        ? Optional.of(timings)
                        : Optional.empty(),
                baselineScore);
        if (score.isPresent()) {
            return scored(candidate, baseline, score.get());
        }
        // One of the two failed, and each on its own shows which.
        List<Timing> pair = new ArrayList<>();
        for (Candidate each : List.of(candidate, baseline)) {
            Reply reply = session.time(List.of(each), job.time(), Request.TimingMode.TRIAL, deadline);
            if (reply instanceof Reply.Failed(Failure cause)) {
                return new Result(
                        pair.isEmpty()
                                ? new Report.Trial(candidate.key(), new Outcome.Rejected(cause))
                                : new Report.BaselineFailed(baseline.key(), cause));
            }
            Timing own = ((Reply.Timed) reply).timings().getFirst();
            pair.add(new Timing(own.samples(), List.of(own.median())));
        }
        return scored(candidate, baseline, new Score(pair.getFirst(), pair.getLast(), baselineScore));
    }

    private Result scored(Candidate candidate, Candidate baseline, Score score) {
        return new Result(
                new Report.Trial(candidate.key(), measured(candidate, score.timing(), score.nanos(), baseline)),
                score.isBaselineStale()
                        ? Optional.of(measured(
                                baseline, score.baseline(), score.baseline().median(), candidate))
                        : Optional.empty());
    }

    private Outcome alone(Candidate candidate, Duration time, Duration deadline) {
        Reply reply = session.time(List.of(candidate), time, Request.TimingMode.TRIAL, deadline);
        return reply instanceof Reply.Timed(List<Timing> timings)
                ? measured(candidate, timings.getFirst(), timings.getFirst().median(), candidate)
                : new Outcome.Rejected(((Reply.Failed) reply).failure());
    }

    /** Whatever goes wrong, the worker goes on, since the export still needs it. */
    Report timeStages(Job.TimeStages job) throws ProblemSession.NoReference {
        Failure failure;
        try {
            Reply reply = session.timeStages(job);
            if (reply instanceof Reply.StagesTimed(StageTimes times)) {
                return new Report.StagesTimed(times);
            }
            failure = ((Reply.Failed) reply).failure();
        } catch (HoneException error) {
            failure = new Failure(Failure.Kind.UNFIT, String.valueOf(error.getMessage()));
        }
        return new Report.Trial(job.candidate().key(), new Outcome.Rejected(failure));
    }

    Report compare(Job.Compare job) throws ProblemSession.NoReference {
        if (job.checks() == Job.Checks.BOUNDS) {
            session.validation().fixtures().waiveWarnings();
        }
        session.prepare(job.finalists(), job.timeout());
        Duration deadline = session.deadline(OptionalDouble.empty(), job.timeout());
        Map<Candidate, Failure> failures = session.validation().finals(job.finalists(), job.checks(), job.timeout());
        List<Report.Trial> trials = new ArrayList<>();
        failures.forEach(
                (finalist, failure) -> trials.add(new Report.Trial(finalist.key(), new Outcome.Rejected(failure))));
        List<Candidate> sound = job.finalists().stream()
                .filter(finalist -> !failures.containsKey(finalist))
                .toList();
        Map<Candidate, Timing> timings =
                sound.isEmpty() ? Map.of() : timeTogether(sound, job.time(), deadline, trials::add);
        timings.entrySet().stream()
                .min(Comparator.comparingDouble(entry -> entry.getValue().median()))
                .ifPresent(anchor -> timings.forEach((finalist, timing) -> trials.add(new Report.Trial(
                        finalist.key(),
                        measured(
                                finalist,
                                timing,
                                timing.robustRatioTo(anchor.getValue())
                                        * anchor.getValue().median(),
                                anchor.getKey())))));
        Map<String, List<Double>> rounds = new LinkedHashMap<>();
        timings.forEach((finalist, timing) -> rounds.put(finalist.key(), timing.rounds()));
        return new Report.Finals(trials, rounds, session.warnings(sound));
    }

    /**
     * Rounds that contradict their samples are run once more. If the finalists cannot be timed together, each is timed on
     * its own, which shows any that is to blame.
     */
    private Map<Candidate, Timing> timeTogether(
            List<Candidate> finalists, Duration time, Duration deadline, Consumer<Report.Trial> failures) {
        Map<Candidate, Timing> timings = new LinkedHashMap<>();
        Reply reply = session.time(finalists, time, Request.TimingMode.FINAL, deadline);
        if (reply instanceof Reply.Timed(List<Timing> all) && !Timing.areSteady(all)) {
            reply = session.time(finalists, time, Request.TimingMode.FINAL, deadline);
        }
        if (reply instanceof Reply.Timed(List<Timing> all)) {
            IntStream.range(0, all.size()).forEach(index -> timings.put(finalists.get(index), all.get(index)));
        } else if (finalists.size() == 1) {
            failures.accept(new Report.Trial(
                    finalists.getFirst().key(), new Outcome.Rejected(((Reply.Failed) reply).failure())));
        } else {
            finalists.forEach(finalist -> timings.putAll(timeTogether(List.of(finalist), time, deadline, failures)));
            int rounds = timings.values().stream()
                    .mapToInt(timing -> timing.rounds().size())
                    .min()
                    .orElse(0);
            timings.replaceAll((_, timing) ->
                    new Timing(timing.samples(), List.copyOf(timing.rounds().subList(0, rounds))));
        }
        return timings;
    }

    private Outcome.Measured measured(Candidate candidate, Timing timing, double score, Candidate baseline) {
        Histogram histogram = new Histogram(3);
        timing.samples().forEach(nanos -> histogram.recordValue(Math.round(nanos * PICOS_PER_NANO)));
        ByteBuffer encoded = ByteBuffer.allocate(histogram.getNeededByteBufferCapacity());
        int length = histogram.encodeIntoCompressedByteBuffer(encoded);
        return new Outcome.Measured(
                score,
                histogram.getValueAtPercentile(50) / PICOS_PER_NANO,
                histogram.getValueAtPercentile(99) / PICOS_PER_NANO,
                Base64.getEncoder().encodeToString(Arrays.copyOf(encoded.array(), length)),
                baseline.key(),
                worker,
                session.usage(candidate));
    }
}
