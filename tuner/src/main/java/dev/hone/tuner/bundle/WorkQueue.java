package dev.hone.tuner.bundle;

import dev.hone.tuner.tuning.Ranking;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The order of a session's work. Every lot's first candidates go before any lot's later ones, in a few passes that grow,
 * since coming back to a lot may mean running its reference again.
 *
 * <p>Under a budget each lot's first pass ends in a final. That gives it a winner early, and shows how much time to keep
 * for its last final.
 */
record WorkQueue(List<TaskState> heats, Optional<Duration> budget, Supplier<Duration> elapsed) {
    private static final int FIRST_PASS = 8;
    private static final int GROWTH = 4;

    /** Finals get this many times what they took before. */
    private static final int MARGIN = 2;

    /** Does the work, and has the heats learn from it. */
    interface Work {
        void trial(int heat);

        /** It need not decide the heat, if a finalist fails. */
        void holdFinal(int heat);
    }

    void run(Work work) {
        for (long depth = FIRST_PASS; pass(depth, work); ) {
            depth *= GROWTH;
        }
        for (int index = 0; index < heats.size(); index++) {
            decide(index, work);
        }
    }

    /** Says whether another pass has anything to do. */
    private boolean pass(long depth, Work work) {
        boolean more = false;
        for (int index = 0; index < heats.size(); index++) {
            TaskState state = heats.get(index);
            while (state.tried() < depth && canTry(state)) {
                work.trial(index);
            }
            if (state.next().isEmpty()
                    || (budget.isPresent() && state.lastFinal().isEmpty())) {
                decide(index, work);
            }
            more |= canTry(state);
        }
        return more;
    }

    private void decide(int index, Work work) {
        while (heats.get(index).needsFinal()) {
            work.holdFinal(index);
        }
    }

    /** Half of a budget always goes to trials, so that however short it is, each session gets further. */
    private boolean canTry(TaskState state) {
        return state.next().isPresent()
                && (hasTime(state, state.longestTrial())
                        || elapsed.get().multipliedBy(2).compareTo(budget.orElseThrow()) < 0);
    }

    /** Whether a noisy final may be held again. Only a lot's last is worth it. */
    boolean mayRepeat(TaskState state, Duration took) {
        return state.next().isEmpty() && hasTime(state, took.multipliedBy(Ranking.EXTRA_TIME + 1));
    }

    /** Whether some work on a heat would leave time for its final, and for the others that are due. */
    private boolean hasTime(TaskState state, Duration work) {
        Duration finals = heats.stream()
                .filter(each -> each.equals(state) || each.needsFinal())
                .flatMap(each -> each.lastFinal().stream())
                .reduce(Duration.ZERO, Duration::plus);
        return budget.isEmpty()
                || elapsed.get().plus(work).plus(finals.multipliedBy(MARGIN)).compareTo(budget.get()) < 0;
    }
}
