package dev.hone.node;

import dev.hone.model.Candidate;
import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.runner.Deviation;
import dev.hone.runner.InputSet;
import dev.hone.runner.Request;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Finds the range or the tolerance under which a rejected rewrite would be right. It says only what it has tried, by
 * putting the candidate through a finalist's checks.
 */
final class RejectionAdvice {
    private static final List<Double> FLOAT_LIMITS =
            List.of(0.1, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 1e3, 1e4, 1e6, 1e9, 1e12, 1e15, 1e18);
    private static final List<Double> INTEGER_LIMITS =
            List.of(8.0, 0x1p7, 0x1p8, 0x1p11, 0x1p15, 0x1p16, 0x1p23, 0x1p30, 0x1p31, 0x1p32);

    /** The largest error, as a share of the results' size, that is put down to 16-bit floats or to a long running sum. */
    private static final double COARSE_ROUNDING = 0.125;

    /** Likewise, to the order of operations or to an approximation. */
    private static final double FINE_ROUNDING = 0x1p-8;

    /** Another schedule of the same source rounds a little differently. */
    private static final double MARGIN = 1.5;

    private final Problem problem;
    private final ProblemSession session;

    /** By a rewrite's key. */
    private final Map<String, Optional<String>> known = new HashMap<>();

    RejectionAdvice(Problem problem, ProblemSession session) {
        this.problem = problem;
        this.session = session;
    }

    Optional<String> on(Candidate candidate, Validation.Fault fault, Validation validation, Duration timeout) {
        if (candidate.rewrite().isEmpty() || fault.deviation().isEmpty()) {
            return Optional.empty();
        }

        InputSet set = fault.draw().set();
        return known.computeIfAbsent(candidate.rewrite().get().key(), _ -> {
            boolean rounded = fault.is(Deviation.Kind.INEXACT) && !set.probesLogic();
            boolean stretched = fault.is(Deviation.Kind.OVERFLOW) || set.stretchesRange();
            Optional<String> advice = rounded ? tolerance(candidate, validation, timeout) : Optional.empty();
            return advice.isEmpty() && stretched ? range(candidate, set, timeout) : advice;
        });
    }

    /** Empty if anything but rounding is wrong on any draw. The exact check does not count, since a tolerance ends it. */
    private Optional<String> tolerance(Candidate candidate, Validation validation, Duration timeout) {
        List<Deviation> slight = new ArrayList<>();
        Reference.Traits traits = problem.oracle().traits();
        double maxShare = candidate.rewrite().orElseThrow().coarse()
                ? COARSE_ROUNDING
                : Math.clamp(traits.rounding() * traits.longestSum(), FINE_ROUNDING, COARSE_ROUNDING);
        Predicate<Validation.Fault> excused = fault -> fault.draw().set() == InputSet.INTEGERS
                || (fault.is(Deviation.Kind.INEXACT)
                        && fault.deviation().orElseThrow().share() <= maxShare
                        && slight.add(fault.deviation().orElseThrow()));
        if (!passes(candidate, validation, excused, timeout) || slight.isEmpty()) {
            return Optional.empty();
        }
        double rtol = slight.stream().mapToDouble(Deviation::rtol).max().orElseThrow();
        String error = "the largest error there is " + text(slight.getFirst().largestError(), 3);
        if (Double.isInfinite(rtol)) {
            return Optional.of(
                    error + "; no rtol covers an error in a result of 0, so if it is only rounding, set atol");
        }
        return Optional.of("%s, and if that is only rounding, rtol = %s would pass%s"
                .formatted(
                        error,
                        text(problem.tolerance().relative() + MARGIN * rtol, 2),
                        rtol > 0.25
                                ? " (it is so large because some results are near zero, where atol is the better bound)"
                                : ""));
    }

    private static String text(double value, int digits) {
        return BigDecimal.valueOf(value)
                .round(new MathContext(digits, RoundingMode.UP))
                .stripTrailingZeros()
                .toString()
                .replace('E', 'e');
    }

    /** The widest of some ranges around zero, or from it, on which the candidate passes. */
    private Optional<String> range(Candidate candidate, InputSet set, Duration timeout) {
        List<Signature.Parameter> inputs = problem.signature().having(Role::isInput);
        boolean integers = set == InputSet.WIDE
                || inputs.stream().noneMatch(input -> input.type().element().isFloat());
        List<Double> limits = integers ? INTEGER_LIMITS : FLOAT_LIMITS;
        for (boolean signed : List.of(true, false)) {
            Map<Integer, Contents.Range> best = Map.of();
            // Most wrong kernels are wrong on any range, so the narrowest comes first.
            for (int low = 0, high = limits.size() - 1, next = 0; low <= high; next = (low + high) / 2) {
                Map<Integer, Contents.Range> ranges =
                        narrowed(integers, signed ? -limits.get(next) : 0, limits.get(next));
                if (!ranges.isEmpty() && passes(candidate, ranges, timeout)) {
                    best = ranges;
                    low = next + 1;
                } else {
                    high = next - 1;
                }
            }
            if (!best.isEmpty()) {
                return Optional.of(best.entrySet().stream()
                        .map(entry -> entry.getValue()
                                .setting(inputs.get(entry.getKey()).name()))
                        .collect(
                                Collectors.joining(" and ", "it passes with ", ", if callers stay within that range")));
            }
        }
        return Optional.empty();
    }

    /** By input, for those of a kind whose values the checker chooses. */
    private Map<Integer, Contents.Range> narrowed(boolean integers, double low, double high) {
        Map<Integer, Contents.Range> ranges = new TreeMap<>();
        List<Signature.Parameter> inputs = problem.signature().having(Role::isInput);
        for (int index = 0; index < inputs.size(); index++) {
            ElementType type = inputs.get(index).type().element();
            Contents contents = problem.contents().get(index);
            boolean scalar = inputs.get(index).isScalar();
            boolean chosen = integers
                    ? type.isInteger()
                            && problem.domains().get(index).positions().isEmpty()
                            && !(contents instanceof Contents.Size)
                            && (scalar || !(contents instanceof Contents.Given))
                    : type.isFloat() && !scalar && !(contents instanceof Contents.Given);
            if (chosen) {
                double greatest = integers
                        ? type.maximum().doubleValue() + 1
                        : type == ElementType.F16 ? 65_504 : Double.MAX_VALUE;
                Contents.Range widest = contents instanceof Contents.Range own
                        ? own
                        : new Contents.Range(integers ? type.minimum().doubleValue() : -greatest, greatest);
                Contents.Range range = new Contents.Range(Math.max(low, widest.low()), Math.min(high, widest.high()));
                if (range.low() < range.high() && !range.equals(widest)) {
                    ranges.put(index, range);
                }
            }
        }
        return ranges;
    }

    private boolean passes(Candidate candidate, Map<Integer, Contents.Range> ranges, Duration timeout) {
        List<Contents> contents = new ArrayList<>(problem.contents());
        ranges.forEach(contents::set);
        Validation narrower = new Validation(problem.withContents(contents), session);
        try {
            return passes(candidate, narrower, _ -> false, timeout);
        } finally {
            session.ask(new Request.Release(), Supervisor.MAX_LOAD_TIME);
            narrower.fixtures().discard();
        }
    }

    private static boolean passes(
            Candidate candidate, Validation validation, Predicate<Validation.Fault> excused, Duration timeout) {
        try {
            return validation.faults(List.of(candidate), excused, timeout).isEmpty();
        } catch (ProblemSession.NoReference _) {
            return false;
        }
    }
}
