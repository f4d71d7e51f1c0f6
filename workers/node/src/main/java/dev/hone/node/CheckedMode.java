package dev.hone.node;

import dev.hone.model.Checked;
import dev.hone.model.Failure;
import dev.hone.model.Problem;
import dev.hone.model.Unread;
import dev.hone.runner.Draw;
import dev.hone.runner.Fixture;
import dev.hone.runner.InputSet;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Runs one problem's SIMT kernels in checked mode. A CPU runs threads in one fixed order, so a right result there does
 * not show that a GPU would give it. All schedules of a launch share one checked run on each fixture.
 */
final class CheckedMode {
    /** The random inputs get the timeout over this. A CPU cannot finish a grid that fills a GPU, so there it is less. */
    private static final int CPU_SHARE = 2;

    private static final int GPU_SHARE = 10;

    /** The large inputs get the random inputs' time over this, and each further draw over its square. */
    private static final int FURTHER_SHARE = 6;

    private record Run(String kernel, Draw draw) {}

    private record Result(Reply reply, Duration budget) {}

    private final Problem problem;
    private final ProblemSession session;
    private final Map<Run, Result> known = new HashMap<>();

    CheckedMode(Problem problem, ProblemSession session) {
        this.problem = problem;
        this.session = session;
    }

    /** The time that a finalist gets on a draw. Where no value decides anything, more draws would show nothing new. */
    Optional<Duration> budget(Checked checked, Draw draw, Duration timeout) {
        Duration first = timeout.dividedBy(session.isOnGpu() ? GPU_SHARE : CPU_SHARE);
        if (draw.isFirst() || draw.set() == InputSet.LARGE) {
            return Optional.of(draw.isFirst() ? first : first.dividedBy(FURTHER_SHARE));
        }
        return Optional.of(first.dividedBy(FURTHER_SHARE * FURTHER_SHARE))
                .filter(_ -> checked.dataDependent() && draw.set() != InputSet.NOT_FINITE);
    }

    /** Either {@link Reply.Covered} or {@link Reply.Failed}. */
    Reply run(Checked checked, Draw draw, Fixture fixture, Duration budget, Duration timeout) {
        Run run = new Run(checked.key(), draw);
        Result earlier = known.get(run);
        if (earlier != null && (earlier.budget.compareTo(budget) >= 0 || isComplete(checked, earlier.reply))) {
            return earlier.reply;
        }
        Reply reply = ask(checked, fixture, budget, timeout);
        if (isTimeout(reply) && blocks(checked) > 2) {
            // Some blocks took far longer than those that the estimate came from.
            reply = ask(checked, fixture, Duration.ZERO, timeout);
        }
        known.put(run, new Result(reply, budget));
        return reply;
    }

    private Reply ask(Checked checked, Fixture fixture, Duration budget, Duration timeout) {
        return session.ask(
                checked.code(),
                entry -> new Request.CheckBlocks(fixture, entry, checked.faults(), blocks(checked), budget),
                timeout);
    }

    private long blocks(Checked checked) {
        return problem.evaluate(checked.blocks());
    }

    private boolean isComplete(Checked checked, Reply reply) {
        return reply instanceof Reply.Covered covered ? covered.blocks() == blocks(checked) : !isTimeout(reply);
    }

    private static boolean isTimeout(Reply reply) {
        return reply instanceof Reply.Failed(Failure failure) && failure.kind() == Failure.Kind.TIMEOUT;
    }

    /** Why a candidate whose results are right must still not win, given that checked mode failed. */
    static Failure objection(Failure failure) {
        return switch (failure.kind()) {
            case UNSAFE -> failure;
            case TIMEOUT ->
                new Failure(
                        failure.kind(),
                        "checked mode did not finish even the first and the last block (%s); raise `timeout` in a profile"
                                .formatted(failure.message()));
            case WRONG, CRASH, COMPILE, UNFIT, LOST ->
                new Failure(failure.kind(), "in checked mode: " + failure.message());
        };
    }

    /** Adds what checked mode says about a failure on a fixture. */
    Failure explain(Checked checked, Draw draw, Fixture fixture, Failure failure, Duration deadline) {
        String finding = switch (run(checked, draw, fixture, deadline.dividedBy(2), deadline)) {
            case Reply.Failed(Failure found) ->
                found.kind() == Failure.Kind.UNSAFE
                        ? found.message()
                        : "checked mode " + found.kind().phrase();
            case Reply.Covered covered
            when covered.blocks() < blocks(checked) ->
                "checked mode finds no fault in the %d of %d blocks that it had time for"
                        .formatted(covered.blocks(), blocks(checked));
            case Reply.Covered covered when covered.wrong().isEmpty() -> Failure.RIGHT_IN_CHECKED_MODE;
            default -> "checked mode finds no access out of bounds, race or divergent barrier";
        };
        return new Failure(failure.kind(), failure.message() + "\n" + finding);
    }

    /** What a kernel never read in its runs on the random inputs. */
    Stream<Unread> unread(Checked checked, List<Draw> draws) {
        return draws.stream()
                .map(draw -> known.get(new Run(checked.key(), draw)))
                .flatMap(result -> result != null && result.reply instanceof Reply.Covered covered
                        ? covered.unread().stream()
                        : Stream.empty());
    }

    /** How much of the grid a kernel that passed was checked on, if not all. */
    Optional<String> coverage(Checked checked) {
        Map<Boolean, Long> minBlocks = new HashMap<>();
        known.forEach((run, result) -> {
            if (run.kernel.equals(checked.key()) && result.reply instanceof Reply.Covered covered) {
                minBlocks.merge(run.draw.isFirst(), covered.blocks(), Math::min);
            }
        });
        return Optional.of(
                        "checked mode covered %d of the %d blocks on the random inputs, and at least %d on each further set, sampled across the grid and including its first and last blocks; raise `timeout` in a profile to cover more"
                                .formatted(minBlocks.get(true), blocks(checked), minBlocks.get(false)))
                .filter(_ -> minBlocks.values().stream().anyMatch(blocks -> blocks < blocks(checked)));
    }

    void forget() {
        known.clear();
    }

    int size() {
        return known.size();
    }
}
