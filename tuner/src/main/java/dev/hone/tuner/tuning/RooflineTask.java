package dev.hone.tuner.tuning;

import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.results.Ceiling;
import dev.hone.results.Ceilings;
import dev.hone.results.DeviceKind;
import dev.hone.tuner.roofline.Probe;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Measures ceilings of a device's roofline, one after another. A failure costs a warning, and ends the task. */
final class RooflineTask implements Task {
    private final DeviceKind kind;
    private final Ceilings stored;
    private final Duration timeout;
    private final Queue<Ceiling> wanted;
    private final List<String> warnings = new ArrayList<>();

    /** The one that a worker holds. */
    private @Nullable Probe leased;

    RooflineTask(DeviceKind kind, Collection<Ceiling> wanted, Ceilings stored, Duration timeout) {
        this.kind = kind;
        this.wanted = new ArrayDeque<>(wanted);
        this.stored = stored;
        this.timeout = timeout;
    }

    @Override
    public Optional<Job> next(long now, int workers) {
        if (leased != null || isDone()) {
            return Optional.empty();
        }
        try {
            leased = Probe.of(wanted.element(), kind);
            return Optional.of(leased.job(timeout));
        } catch (HoneException error) {
            giveUp(error.render());
            return Optional.empty();
        }
    }

    @Override
    public void accept(Report report) {
        Probe probe = leased;
        if (probe == null) {
            return;
        }
        switch (report) {
            case Report.Trial(String _, Outcome.Measured measured) -> save(probe, measured);
            case Report.Trial(String _, Outcome.Rejected(Failure failure)) ->
                giveUp("its probe " + failure.kind().phrase() + ": " + failure.message());
            case Report.Unjudgeable(String reason) -> giveUp(reason);
            case Report.BaselineFailed _, Report.Finals _, Report.StagesTimed _, Report.Linked _, Report.Unlinked _ ->
                throw new IllegalArgumentException("only a trial was asked for");
        }
    }

    private void save(Probe probe, Outcome.Measured measured) {
        try {
            stored.save(kind, probe.ceiling(), probe.rate(measured));
            wanted.remove();
            leased = null;
        } catch (HoneException error) {
            giveUp(String.valueOf(error.getMessage()));
        }
    }

    private void giveUp(String reason) {
        warnings.add("the report lacks the roofline of %s, since its %s could not be measured: %s"
                .formatted(kind.device().name(), wanted.element().label(), reason));
        wanted.clear();
        leased = null;
    }

    @Override
    public Optional<Job> rest(Job job) {
        return Optional.of(job)
                .filter(_ -> leased != null
                        && job instanceof Job.Measure measure
                        && measure.problem().key().equals(leased.problem().key()));
    }

    @Override
    public void takeBack(Job job) {
        leased = null;
    }

    /** A roofline is not worth a second worker. */
    @Override
    public void lose(Job job, List<String> workers) {
        giveUp("the worker " + workers.getLast() + " was lost");
    }

    @Override
    public boolean isSuspect(Job job) {
        return false;
    }

    @Override
    public boolean isDone() {
        return wanted.isEmpty();
    }

    List<String> warnings() {
        return List.copyOf(warnings);
    }
}
