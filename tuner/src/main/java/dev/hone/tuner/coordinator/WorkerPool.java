package dev.hone.tuner.coordinator;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.EvictingQueue;
import com.google.common.math.Quantiles;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.WorkerRequest;
import dev.hone.tuner.tuning.DeviceRun;
import dev.hone.tuner.tuning.DeviceRun.Assignment;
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

/** The workers of one kind of device, and which of its run's jobs each holds. */
final class WorkerPool<W> {
    /** A job is copied to an idle worker once it has run for this long, and for twice as long as is usual. */
    private static final long MIN_SPECULATION_DELAY = TimeUnit.SECONDS.toNanos(2);

    private static final int MAX_COPIES = 3;

    /** An assignment, and the workers that each run a copy of it. */
    private final class RunningJob {
        final Task task;
        final Job job;
        final Set<W> holders = new LinkedHashSet<>();
        final List<String> lostWorkers = new ArrayList<>();
        int copies;
        long lastCopied;
        boolean settled;

        RunningJob(Assignment assignment) {
            task = assignment.task();
            job = assignment.job();
        }

        Optional<Job> rest() {
            return settled ? Optional.empty() : task.rest(job);
        }
    }

    private final class Lease {
        final long id = ++leasesGiven;
        final RunningJob running;
        final long start;
        boolean begun;

        Lease(RunningJob running, long start) {
            this.running = running;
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
            lease(new RunningJob(next.get()), next.get().job(), now, post);
        }
    }

    private void lease(RunningJob running, Job job, long now, BiConsumer<W, WorkerRequest> post) {
        W worker = idle.removeLast();
        Lease lease = new Lease(running, now);
        leases.put(worker, lease);
        running.holders.add(worker);
        running.copies++;
        running.lastCopied = now;
        post.accept(worker, new WorkerRequest.Lease(lease.id, job));
    }

    /** Only a job whose worker is known to live is copied, and none that has cost a worker, so a deadly one cannot spread far. */
    void working(W worker, long id, long now, BiConsumer<W, WorkerRequest> post) {
        Lease lease = held(worker, id);
        if (lease == null) {
            return;
        }
        lease.begun = true;
        RunningJob running = lease.running;
        if (!idle.isEmpty()
                && running.copies < MAX_COPIES
                && running.lostWorkers.isEmpty()
                && !running.task.isSuspect(running.job)
                && now - running.lastCopied > speculationDelay()) {
            running.rest().ifPresent(job -> lease(running, job, now, post));
        }
    }

    private long speculationDelay() {
        return durations.isEmpty()
                ? MIN_SPECULATION_DELAY
                : Math.max(MIN_SPECULATION_DELAY, 2 * (long) Quantiles.median().compute(durations));
    }

    /** False if the report is no answer to the job. One that comes late is dropped. */
    boolean reported(W worker, long id, Report report, BiConsumer<W, WorkerRequest> post) {
        Lease lease = held(worker, id);
        if (lease == null || lease.running.settled) {
            return true;
        }
        RunningJob running = lease.running;
        if (!ReportValidator.fits(running.job, report)) {
            return false;
        }
        lease.begun = true;
        running.task.accept(report);
        running.settled =
                !(running.job instanceof Job.Measure) || running.rest().isEmpty();
        if (running.settled) {
            for (W other : running.holders) {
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
        RunningJob running = lease.running;
        running.holders.remove(worker);
        if (running.holders.isEmpty()) {
            running.rest()
                    .ifPresent(
                            running.lostWorkers.isEmpty()
                                    ? running.task::takeBack
                                    : job -> running.task.lose(job, running.lostWorkers));
        }
    }

    /** A worker may have been dead before it was given its job, which is then not to blame. */
    void lose(W worker, String name) {
        Lease held = leases.get(worker);
        if (held != null && held.begun) {
            held.running.lostWorkers.add(name);
        }
        remove(worker);
    }

    private @Nullable Lease held(W worker, long id) {
        Lease lease = leases.get(worker);
        return lease != null && lease.id == id ? lease : null;
    }
}
