package dev.hone.node;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Streams;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Problem;
import dev.hone.model.Rewrite;
import dev.hone.model.Unread;
import dev.hone.runner.Deviation;
import dev.hone.runner.Draw;
import dev.hone.runner.Draws;
import dev.hone.runner.Fixture;
import dev.hone.runner.InputSet;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides which of a problem's candidates are right, by putting them through its draws of inputs. */
final class Validation {
    /** For the draws that a final can do without. */
    private static final Duration OPTIONAL_TIME = Duration.ofSeconds(10);

    /** For moving an outlier through one input of a kernel, in one direction. */
    private static final Duration SENSITIVITY_TIME = Duration.ofSeconds(1);

    /** A kernel slower than this has some blocks checked before it is timed, which costs far more. */
    private static final Duration SLOW = Duration.ofMillis(100);

    /** Checked mode is slow, so its results outlast the kernels, up to this many. */
    private static final int MAX_CHECKED_RESULTS = 4096;

    /** What is wrong with a candidate, and on which inputs. The deviation is that of wrong results. */
    record Fault(Draw draw, Failure failure, Optional<Deviation> deviation) {
        boolean is(Deviation.Kind kind) {
            return deviation.map(Deviation::kind).equals(Optional.of(kind));
        }
    }

    private record Check(Code code, boolean rewritten, Draw draw) {}

    private final Problem problem;
    private final ProblemSession session;
    private final Draws draws;
    private final Fixtures fixtures;
    private final CheckedMode checkedMode;
    private final RejectionAdvice advice;
    private final Set<Check> passed = new HashSet<>();

    // These three go by a rewrite's key.
    private final Set<String> vetted = new HashSet<>();
    private final Map<String, List<Unread>> ignored = new HashMap<>();
    private final Map<String, String> notFinite = new HashMap<>();

    Validation(Problem problem, ProblemSession session) {
        this.problem = problem;
        this.session = session;
        draws = new Draws(problem);
        fixtures = new Fixtures(problem, session);
        checkedMode = new CheckedMode(problem, session);
        advice = new RejectionAdvice(problem, session);
    }

    Fixtures fixtures() {
        return fixtures;
    }

    Draws draws() {
        return draws;
    }

    /** Why a candidate must not be timed, if it must not. */
    Optional<Failure> trial(Candidate candidate, Duration deadline, Duration timeout)
            throws ProblemSession.NoReference {
        Optional<Failure> refusal = session.refusal(candidate);
        if (refusal.isPresent()) {
            return refusal;
        }
        for (Draw draw : draws.forTrials()) {
            for (Fixture fixture : fixture(candidate, draw, timeout).stream().toList()) {
                Optional<Fault> fault = check(candidate, draw, fixture, deadline, timeout);
                Duration taken = session.checkTime(candidate);
                if (fault.isEmpty() && draw.isFirst() && taken.compareTo(SLOW) > 0) {
                    fault = checkBlocks(candidate, draw, fixture, taken, timeout);
                }
                if (fault.isPresent()) {
                    return Optional.of(advise(candidate, fault.get(), timeout));
                }
            }
        }
        return Optional.empty();
    }

    /** Puts a rewrite through a finalist's checks ahead of the final, unless another schedule of it has passed them. */
    Optional<Failure> vet(Candidate candidate, Duration timeout) throws ProblemSession.NoReference {
        return isVetted(candidate)
                ? Optional.empty()
                : Optional.ofNullable(
                        finals(List.of(candidate), Job.Checks.ALL, timeout).get(candidate));
    }

    private boolean isVetted(Candidate candidate) {
        return candidate.rewrite().stream().map(Rewrite::key).allMatch(vetted::contains);
    }

    /** The finalists that must not win, and why. */
    Map<Candidate, Failure> finals(List<Candidate> finalists, Job.Checks checks, Duration timeout)
            throws ProblemSession.NoReference {
        Map<Candidate, Failure> failures = new LinkedHashMap<>();
        finalists.forEach(finalist -> session.refusal(finalist).ifPresent(failure -> failures.put(finalist, failure)));
        List<Candidate> loaded = finalists.stream()
                .filter(finalist -> !failures.containsKey(finalist))
                .toList();
        if (checks == Job.Checks.BOUNDS) {
            faultsOfBounds(loaded, timeout).forEach((finalist, fault) -> failures.put(finalist, fault.failure));
            return failures;
        }
        for (Map.Entry<Candidate, Fault> entry :
                faults(loaded, _ -> false, timeout).entrySet()) {
            failures.put(entry.getKey(), advise(entry.getKey(), entry.getValue(), timeout));
        }
        rewrites(loaded.stream().filter(finalist -> !failures.containsKey(finalist)))
                .forEach(rewrite -> vetted.add(rewrite.key()));
        return failures;
    }

    /** A trial's draws, in checked mode too. Each buffer meets a guard page at both ends, with no further run of the reference. */
    private Map<Candidate, Fault> faultsOfBounds(List<Candidate> candidates, Duration timeout)
            throws ProblemSession.NoReference {
        Map<Candidate, Fault> faults = new LinkedHashMap<>();
        for (Draw draw : draws.forTrials()) {
            meet(candidates, draw, _ -> false, timeout, faults);
        }

        if (fixtures.existing(draws.forTrials()).stream().noneMatch(Fixture::startsAtGuard)) {
            Duration deadline = session.deadline(OptionalDouble.empty(), timeout);
            for (Candidate candidate : candidates) {
                if (!faults.containsKey(candidate)) {
                    fixtures.check(
                                    Draw.FIRST,
                                    first -> session.check(candidate, first.startingAtGuard(), deadline),
                                    timeout)
                            .flatMap(reply -> judge(candidate, Draw.FIRST, reply))
                            .ifPresent(fault -> faults.put(candidate, fault));
                }
            }
        }
        return faults;
    }

    /** The first fault of each candidate that is not excused. All meet one draw before any meets the next. */
    Map<Candidate, Fault> faults(List<Candidate> candidates, Predicate<Fault> excused, Duration timeout)
            throws ProblemSession.NoReference {
        fixtures.get(Draw.FIRST, timeout);
        Map<Candidate, Fault> faults = new LinkedHashMap<>();
        List<Rewrite> rewrites = rewrites(candidates.stream());
        for (Draw draw : draws.required(rewrites, fixtures.plainNanos())) {
            meet(candidates, draw, excused, timeout, faults);
        }
        for (Candidate candidate : candidates) {
            for (Unread unread : faults.containsKey(candidate) ? List.<Unread>of() : suspects(candidate, timeout)) {
                for (Draw draw : draws.exposing(unread)) {
                    meet(List.of(candidate), draw, excused, timeout, faults);
                }
            }
        }
        Stopwatch watch = Stopwatch.createStarted();
        for (Draw draw : draws.optional(rewrites)) {
            if (watch.elapsed().compareTo(OPTIONAL_TIME) < 0) {
                meet(candidates, draw, excused, timeout, faults);
            }
        }
        return faults;
    }

    private static List<Rewrite> rewrites(Stream<Candidate> candidates) {
        return candidates
                .flatMap(candidate -> candidate.rewrite().stream())
                .distinct()
                .toList();
    }

    private void meet(
            List<Candidate> candidates,
            Draw draw,
            Predicate<Fault> excused,
            Duration timeout,
            Map<Candidate, Fault> faults)
            throws ProblemSession.NoReference {
        Duration deadline = session.deadline(OptionalDouble.empty(), timeout);
        for (Candidate candidate : candidates) {
            Check check = new Check(candidate.code(), candidate.rewrite().isPresent(), draw);
            // A barrier changes checked mode's code, and may leave the candidate's as it is.
            if (faults.containsKey(candidate) || (passed.contains(check) && isVetted(candidate))) {
                continue;
            }
            for (Fixture fixture : fixture(candidate, draw, timeout).stream().toList()) {
                Optional<Duration> budget =
                        candidate.checked().flatMap(checked -> checkedMode.budget(checked, draw, timeout));
                Optional<Fault> fault = check(candidate, draw, fixture, deadline, timeout)
                        .or(() -> budget.flatMap(time -> checkBlocks(candidate, draw, fixture, time, timeout)));
                if (fault.isEmpty()) {
                    passed.add(check);
                } else if (!excused.test(fault.get())) {
                    faults.put(candidate, fault.get());
                }
            }
        }
        fixtures.release(draw);
    }

    /** The elements that a rewrite seems to ignore: by its text, by checked mode's marks, and by trying each. */
    private List<Unread> suspects(Candidate candidate, Duration timeout) {
        if (candidate.rewrite().isEmpty()) {
            return List.of();
        }
        Rewrite rewrite = candidate.rewrite().get();
        return Streams.concat(
                        rewrite.unread().stream(),
                        candidate.checked().stream().flatMap(checked -> checkedMode.unread(checked, draws.timed())),
                        ignored.computeIfAbsent(rewrite.key(), _ -> findIgnored(candidate, timeout)).stream())
                .distinct()
                .toList();
    }

    private List<Unread> findIgnored(Candidate candidate, Duration timeout) {
        if (session.isOnGpu() || problem.oracle().traits().fewestExtrema() == 0) {
            return List.of();
        }
        Fixture fixture = fixtures.existing(List.of(Draw.FIRST)).getFirst();
        // A failure here proves nothing, since the reference has not seen these inputs.
        Reply reply = session.ask(
                candidate.code(), entry -> new Request.FindIgnored(problem, fixture, entry, SENSITIVITY_TIME), timeout);
        return reply instanceof Reply.Ignored(List<Unread> elements) ? elements : List.of();
    }

    /** Checked mode is too slow to run twice, so it gets no provisional fixture. */
    private Optional<Fixture> fixture(Candidate candidate, Draw draw, Duration timeout)
            throws ProblemSession.NoReference {
        return fixtures.get(draw, candidate.checked().isPresent(), timeout);
    }

    private Optional<Fault> check(Candidate candidate, Draw draw, Fixture fixture, Duration deadline, Duration timeout)
            throws ProblemSession.NoReference {
        return fixtures.check(draw, latest -> session.check(candidate, latest, deadline), timeout)
                .flatMap(reply -> judge(candidate, draw, reply))
                .map(fault -> candidate.checked().isEmpty() || fault.failure.kind() == Failure.Kind.TIMEOUT
                        ? fault
                        : new Fault(
                                draw,
                                checkedMode.explain(candidate.checked().get(), draw, fixture, fault.failure, deadline),
                                fault.deviation));
    }

    private Optional<Fault> checkBlocks(
            Candidate candidate, Draw draw, Fixture fixture, Duration budget, Duration timeout) {
        return candidate
                .checked()
                .map(checked -> checkedMode.run(checked, draw, fixture, budget, timeout))
                .flatMap(reply -> reply instanceof Reply.Covered covered
                        ? covered.wrong().stream().findFirst()
                        : Optional.of(reply))
                .flatMap(reply -> judge(candidate, draw, reply))
                .map(fault -> new Fault(draw, CheckedMode.objection(fault.failure), fault.deviation));
    }

    /** Reads the reply to a check. Where a rewrite differs only on NaN or infinity, that is noted and no fault. */
    Optional<Fault> judge(Candidate candidate, Draw draw, Reply reply) {
        Optional<Fault> fault = switch (reply) {
            case Reply.Wrong(Failure failure, Deviation deviation) ->
                Optional.of(new Fault(draw, failure, Optional.of(deviation)));
            case Reply.Failed(Failure failure) -> Optional.of(new Fault(draw, failure, Optional.empty()));
            default -> Optional.empty();
        };
        if (fault.isPresent()
                && candidate.rewrite().isPresent()
                && (draw.set() == InputSet.NOT_FINITE || fault.get().is(Deviation.Kind.NOT_FINITE))) {
            Failure failure = fault.get().failure;
            notFinite.putIfAbsent(
                    candidate.rewrite().get().key(),
                    "the kernel differs from its reference on NaN or infinity: "
                            + (failure.kind() == Failure.Kind.WRONG
                                    ? failure.message()
                                    : "it " + failure.kind().phrase()));
            return Optional.empty();
        }
        return fault;
    }

    /** The advice ends the first line, since the last one is what checked mode says. */
    private Failure advise(Candidate candidate, Fault fault, Duration timeout) {
        String words = advice.on(candidate, fault, this, timeout)
                .map(text -> "; " + text)
                .orElse("");
        String message = fault.failure.message();
        int end = fault.failure.kind() == Failure.Kind.WRONG && message.contains("\n")
                ? message.indexOf('\n')
                : message.length();
        return new Failure(fault.failure.kind(), message.substring(0, end) + words + message.substring(end));
    }

    /** The weaknesses of the checks that some finalists have passed. */
    List<String> warnings(List<Candidate> finalists) {
        Map<String, Set<String>> labels = new LinkedHashMap<>();
        for (Candidate finalist : finalists) {
            finalist.rewrite()
                    .ifPresent(rewrite -> Stream.concat(
                                    Stream.ofNullable(notFinite.get(rewrite.key())),
                                    finalist.checked().flatMap(checkedMode::coverage).stream())
                            .forEach(warning -> labels.computeIfAbsent(warning, _ -> new LinkedHashSet<>())
                                    .add(rewrite.label())));
        }
        Set<String> all = finalists.stream()
                .map(finalist -> finalist.rewrite().map(Rewrite::label).orElse(""))
                .collect(Collectors.toSet());
        List<String> warnings = new ArrayList<>(fixtures.warnings());
        labels.forEach((warning, some) ->
                warnings.add(some.equals(all) ? warning : "with " + String.join(" or ", some) + ", " + warning));
        return warnings;
    }

    /** Forgets what it knows of compiled kernels. */
    void sweep() {
        passed.clear();
        if (checkedMode.size() > MAX_CHECKED_RESULTS) {
            checkedMode.forget();
            vetted.clear();
            ignored.clear();
        }
    }
}
