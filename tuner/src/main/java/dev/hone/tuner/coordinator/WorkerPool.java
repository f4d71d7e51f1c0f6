package dev.hone.tuner.coordinator;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.EvictingQueue;
import com.google.common.math.Quantiles;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.WorkerRequest;
import dev.hone.tuner.tuning.Assignment;
import dev.hone.tuner.tuning.DeviceRun;
import dev.hone.tuner.tuning.Task;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The workers of one kind of device, and which of its campaign's jobs each holds. */
final class WorkerPool<W> {
    /** A job is copied to an idle worker once it has run for this long, and for twice as long as is usual. */
    private static final long MIN_PATIENCE = TimeUnit.SECONDS.toNanos(2);

    private static final int MAX_COPIES = 3;

    /** An assignment, and the workers that race to finish it. */
    private final class Race {
        final Task task;
        final Job job;
        final Set<W> holders = new LinkedHashSet<>();
        final List<String> fallen = new ArrayList<>();
        int copies;
        long lastCopied;
        boolean settled;

        Race(Assignment assignment) {
            task = assignment.task();
            job = assignment.job();
        }

        Optional<Job> rest() {
            return settled ? Optional.empty() : task.rest(job);
        }
    }

    private final class Lease {
        final long id = ++leasesGiven;
        final Race race;
        final long start;
        boolean begun;

        Lease(Race race, long start) {
            this.race = race;
            this.start = start;
        }
    }

    private final DeviceRun run;
    private final SequencedSet<W> idle = new LinkedHashSet<>();
    private final Map<W, Lease> leases = new HashMap<>();
    private final Queue<Long> durations = EvictingQueue.create(32);
    private long leasesGiven;

    WorkerPool(DeviceRun run) {
        this.run = run;
    }

    DeviceRun run() {
        return run;
    }

    String device() {
        return run.target().device().name();
    }

    int size() {
        return idle.size() + leases.size();
    }

    int busy() {
        return leases.size();
    }

    boolean isBusy(W worker) {
        return leases.containsKey(worker);
    }

    void add(W worker) {
        idle.add(worker);
    }

    /** The worker that finished last goes first, since it is the quickest and has the problem at hand. */
    void dispatch(long now, BiConsumer<W, WorkerRequest> post) {
        while (!idle.isEmpty()) {
            Optional<Assignment> next = run.next(now, size());
            if (next.isEmpty()) {
                return;
            }
            lease(new Race(next.get()), next.get().job(), now, post);
        }
    }

    private void lease(Race race, Job job, long now, BiConsumer<W, WorkerRequest> post) {
        W worker = idle.removeLast();
        Lease lease = new Lease(race, now);
        leases.put(worker, lease);
        race.holders.add(worker);
        race.copies++;
        race.lastCopied = now;
        post.accept(worker, new WorkerRequest.Lease(lease.id, job));
    }

    /** Only a job whose worker is known to live is copied, and none that has cost a worker, so a deadly one cannot spread far. */
    void working(W worker, long id, long now, BiConsumer<W, WorkerRequest> post) {
        Lease lease = held(worker, id);
        if (lease == null) {
            return;
        }
        lease.begun = true;
        Race race = lease.race;
        if (!idle.isEmpty()
                && race.copies < MAX_COPIES
                && race.fallen.isEmpty()
                && !race.task.isSuspect(race.job)
                && now - race.lastCopied > patience()) {
            race.rest().ifPresent(job -> lease(race, job, now, post));
        }
    }

    private long patience() {
        return durations.isEmpty()
                ? MIN_PATIENCE
                : Math.max(MIN_PATIENCE, 2 * (long) Quantiles.median().compute(durations));
    }

    /** False if the report is no answer to the job. One that comes late is dropped. */
    boolean reported(W worker, long id, Report report, BiConsumer<W, WorkerRequest> post) {
        Lease lease = held(worker, id);
        if (lease == null || lease.race.settled) {
            return true;
        }
        Race race = lease.race;
        if (!ReportValidator.fits(race.job, report)) {
            return false;
        }
        lease.begun = true;
        race.task.accept(report);
        race.settled = !(race.job instanceof Job.Measure) || race.rest().isEmpty();
        if (race.settled) {
            for (W other : race.holders) {
                if (!other.equals(worker)) {
                    post.accept(other, new WorkerRequest.Cancel(requireNonNull(leases.get(other)).id));
                }
            }
        }
        return true;
    }

    void done(W worker, long id, long now) {
        Lease lease = held(worker, id);
        if (lease != null) {
            durations.add(now - lease.start);
            remove(worker);
            idle.add(worker);
        }
    }

    /** Takes back what the worker held. */
    void remove(W worker) {
        idle.remove(worker);
        Lease lease = leases.remove(worker);
        if (lease == null) {
            return;
        }
        Race race = lease.race;
        race.holders.remove(worker);
        if (race.holders.isEmpty()) {
            race.rest()
                    .ifPresent(race.fallen.isEmpty() ? race.task::takeBack : job -> race.task.lose(job, race.fallen));
        }
    }

    /** A worker may have been dead before it was given its job, which is then not to blame. */
    void lose(W worker, String name) {
        Lease held = leases.get(worker);
        if (held != null && held.begun) {
            held.race.fallen.add(name);
        }
        remove(worker);
    }

    private @Nullable Lease held(W worker, long id) {
        Lease lease = leases.get(worker);
        return lease != null && lease.id == id ? lease : null;
    }
}
