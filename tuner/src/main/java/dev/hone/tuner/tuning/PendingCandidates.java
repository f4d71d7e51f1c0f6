package dev.hone.tuner.tuning;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import dev.hone.model.Candidate;
import dev.hone.tuner.search.Configuration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One task's candidates that have no outcome yet: those that workers hold, and those that wait for one. */
public final class PendingCandidates {
    /** The configurations that gave each code, in the order in which they were proposed. */
    private final ListMultimap<String, Configuration> open = LinkedListMultimap.create();

    private final Deque<Candidate> waiting = new ArrayDeque<>();
    private final Map<String, Losses> losses = new HashMap<>();

    /** Takes a candidate's key for each worker that an earlier run lost with it. */
    PendingCandidates(List<String> losses) {
        HashMultiset.create(losses).forEachEntry((key, count) -> this.losses.put(key, new Losses(count)));
    }

    /** Code that is here already is not measured again. */
    public void add(Candidate candidate, Configuration configuration) {
        if (!open.containsKey(candidate.key())) {
            waiting.add(candidate);
        }
        open.put(candidate.key(), configuration);
    }

    /** Up to a number of those that wait. One that a worker was lost with goes alone, so that another loss names it. */
    List<Candidate> take(int max) {
        List<Candidate> batch = new ArrayList<>();
        while (batch.size() < max
                && !waiting.isEmpty()
                && (batch.isEmpty() || !(isSuspect(batch.getFirst()) || isSuspect(waiting.element())))) {
            batch.add(waiting.remove());
        }
        return batch;
    }

    boolean isSuspect(Candidate candidate) {
        return losses.containsKey(candidate.key());
    }

    List<Candidate> unsettled(List<Candidate> batch) {
        return batch.stream().filter(each -> open.containsKey(each.key())).toList();
    }

    void putBack(List<Candidate> batch) {
        waiting.addAll(batch);
    }

    /** Counts the losses against each, and says whether to give up the batch's only candidate. If not, they wait again. */
    boolean lose(List<Candidate> batch, int workers) {
        boolean givenUp = false;
        for (Candidate candidate : batch) {
            givenUp =
                    losses.computeIfAbsent(candidate.key(), _ -> new Losses(0)).add(workers);
        }
        if (givenUp && batch.size() == 1) {
            return true;
        }
        // The first was running, so the others go before it.
        putBack(batch.reversed());
        return false;
    }

    /** A candidate's configurations, the first time that it is settled. */
    List<Configuration> settle(String key) {
        waiting.removeIf(candidate -> candidate.key().equals(key));
        return open.removeAll(key);
    }

    void dropWaiting() {
        waiting.forEach(candidate -> open.removeAll(candidate.key()));
        waiting.clear();
    }

    Collection<Configuration> configurations() {
        return open.values();
    }

    Set<String> keys() {
        return open.keySet();
    }

    int size() {
        return open.keySet().size();
    }

    boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    boolean hasLeased() {
        return size() > waiting.size();
    }
}
