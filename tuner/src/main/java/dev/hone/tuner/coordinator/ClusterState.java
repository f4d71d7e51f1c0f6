package dev.hone.tuner.coordinator;

import static java.util.Objects.requireNonNull;

import dev.hone.model.HoneException;
import dev.hone.model.Host;
import dev.hone.model.Report;
import dev.hone.node.WorkerMessage;
import dev.hone.node.WorkerRequest;
import dev.hone.node.cluster.DaemonLog;
import dev.hone.tuner.export.CurrentWinners;
import dev.hone.tuner.export.StaleExportCleaner;
import dev.hone.tuner.tuning.DeviceRun;
import dev.hone.tuner.tuning.RunConfig;
import dev.hone.tuner.tuning.Summary;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The state of a whole run, which changes only with what its workers say. Times are nanoseconds since it began.
 *
 * @param <W> how a worker is addressed
 */
final class ClusterState<W> {
    private final class Member {
        final String name;

        /** Null until its offer is taken, and once it has left. */
        @Nullable
        WorkerPool<W> pool;

        boolean answered;
        boolean leaving;

        Member(String name) {
            this.name = name;
        }
    }

    private final RunConfig config;
    private final AdmissionPolicy policy;
    private final BiConsumer<W, WorkerRequest> post;
    private final Observer observer;
    private final DeviceRegistry<W> registry;
    private final WaitTimeouts timeouts;
    private final Map<W, Member> members = new HashMap<>();
    private final Set<String> refusals = new HashSet<>();
    private boolean started;

    /** How long an open run waited for its first workers, which does not count against its budget. */
    private long delay;

    ClusterState(RunConfig config, AdmissionPolicy policy, BiConsumer<W, WorkerRequest> post, Observer observer) {
        this.config = config;
        this.policy = policy;
        this.post = post;
        this.observer = observer;
        registry = new DeviceRegistry<>(config, policy, observer::note);
        timeouts = new WaitTimeouts(policy.maxWait(), this::note);
    }

    void arrived(W worker, String name) {
        members.put(worker, new Member(DaemonLog.line(name)));
        post.accept(worker, new WorkerRequest.Invite(policy.target()));
    }

    void said(W worker, WorkerMessage message, long now) {
        Member member = members.get(worker);
        if (member == null) {
            return;
        }
        WorkerPool<W> pool = member.pool;
        switch (message) {
            case WorkerMessage.Offer(Host host) -> consider(worker, member, host);
            case WorkerMessage.Unable(String reason) -> refuse(worker, member, reason);
            case WorkerMessage.Leaving _ -> member.leaving = true;
            case WorkerMessage.Working(long lease)
            when pool != null -> {
                pool.working(worker, lease, now - delay, post);
                return;
            }
            case WorkerMessage.Reported(long lease, Report report) -> {
                if (pool != null && !pool.reported(worker, lease, report, post)) {
                    refuse(worker, member, "it sent a result that does not match its job");
                }
            }
            case WorkerMessage.Done(long lease) when pool != null -> pool.done(worker, lease, now - delay);
            case WorkerMessage.Working _, WorkerMessage.Done _ -> {}
        }
        if (member.leaving && (member.pool == null || !member.pool.isBusy(worker))) {
            retire(worker, member);
            members.remove(worker);
            post.accept(worker, new WorkerRequest.Dismiss());
            note("worker " + member.name + " left");
        }
        dispatch(now);
    }

    private void consider(W worker, Member member, Host host) {
        if (member.answered) {
            return;
        }
        member.answered = true;
        try {
            WorkerPool<W> pool = registry.admit(host);
            member.pool = pool;
            pool.add(worker);
            post.accept(worker, new WorkerRequest.Accept(pool.device()));
            note("worker %s joined with %s".formatted(member.name, pool.device()));
        } catch (DeviceRegistry.Unsuitable refusal) {
            refuse(worker, member, requireNonNull(refusal.getMessage()));
        }
    }

    private void refuse(W worker, Member member, String reason) {
        retire(worker, member);
        member.answered = true;
        if (!member.leaving) {
            post.accept(worker, new WorkerRequest.Refuse(reason));
            turnedAway(member.name, reason);
        }
    }

    private void retire(W worker, Member member) {
        if (member.pool != null) {
            member.pool.remove(worker);
            member.pool = null;
        }
    }

    void turnedAway(String name, String reason) {
        String event = "worker %s is refused: %s".formatted(name, reason);
        if (refusals.add(event)) {
            note(event);
        }
    }

    void gone(W worker, long now) {
        Member member = members.remove(worker);
        if (member != null && member.pool != null) {
            note("worker %s is lost%s"
                    .formatted(member.name, member.pool.isBusy(worker) ? ", and its work goes to another" : ""));
            member.pool.lose(worker, member.name);
            dispatch(now);
            save();
        }
    }

    /** Writes the trials that have come in. */
    void save() {
        config.database().flush();
    }

    private void note(String event) {
        if (policy.open()) {
            observer.note(DaemonLog.line(event));
        }
    }

    private void dispatch(long now) {
        if (!started && size() >= policy.minWorkers()) {
            started = true;
            delay = policy.open() ? now : 0;
        }
        if (started) {
            registry.pools().forEach(pool -> pool.dispatch(now - delay, post));
        }
    }

    private int size() {
        return registry.pools().stream().mapToInt(WorkerPool::size).sum();
    }

    /** Notes what the run is waiting for, and shows its progress. */
    void tick(long now) {
        List<String> awaited = awaited();
        timeouts.keep(awaited, now);
        registry.pools().forEach(pool -> pool.run().overrun().ifPresent(observer::note));
        observer.show(new Observer.Progress(
                registry.pools().stream()
                        .mapToDouble(pool -> pool.run().progress(started ? now - delay : 0))
                        .average()
                        .orElse(0),
                unfinished().stream()
                        .filter(pool -> started && pool.size() > 0)
                        .map(pool -> pool.run().activity())
                        .findFirst()
                        .orElse(awaited.isEmpty() ? "done" : "waiting for " + awaited.getFirst()),
                registry.pools().stream().mapToInt(WorkerPool::busy).sum(),
                size()));
    }

    private List<String> awaited() {
        if (!started) {
            return List.of(
                    policy.minWorkers() == 1
                            ? "a worker for --target " + policy.target()
                            : policy.minWorkers() + " workers");
        }
        return unfinished().stream()
                .filter(pool -> pool.size() == 0)
                .map(pool -> "a worker with " + pool.device())
                .toList();
    }

    private List<WorkerPool<W>> unfinished() {
        return registry.pools().stream().filter(pool -> !pool.run().isDone()).toList();
    }

    /** Every device's run is done, or has waited in vain for a worker. */
    boolean isOver() {
        return unfinished().stream().noneMatch(pool -> started && pool.size() > 0)
                && awaited().stream().allMatch(timeouts::isOverdue);
    }

    /** Dismisses the workers, and returns those that were there. */
    Set<W> dismissAll() {
        members.keySet().forEach(worker -> post.accept(worker, new WorkerRequest.Dismiss()));
        return new HashSet<>(members.keySet());
    }

    /** Of a run that is over. Throws if it never began. */
    Summary conclude() {
        if (!started) {
            throw timeouts.failure(awaited().getFirst() + (size() == 0 ? "" : ", of which " + size() + " came"));
        }
        List<DeviceRun> runs = registry.pools().stream().map(WorkerPool::run).toList();
        Set<String> exported = runs.stream()
                .filter(DeviceRun::isDone)
                .map(run -> run.target().device().name())
                .collect(Collectors.toSet());
        List<String> removals = new StaleExportCleaner(config.database(), config.directory())
                .ofStale(new CurrentWinners(config.project(), List.of(), config.database()), exported);
        List<HoneException> failures = awaited().stream().map(timeouts::failure).toList();
        return runs.stream()
                .map(DeviceRun::summary)
                .reduce(Summary.EMPTY, Summary::plus)
                .plus(new Summary(List.of(), List.of(), failures, removals));
    }
}
