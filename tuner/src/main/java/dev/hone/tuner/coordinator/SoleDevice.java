package dev.hone.tuner.coordinator;

import dev.hone.model.Host;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.WorkerDevice;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A device of a run that nobody else can join, so that its failure is the run's. */
record SoleDevice(WorkerDevice device, CompletableFuture<?> run) implements WorkerDevice {
    @Override
    public Host open(String target) {
        return device.open(target);
    }

    @Override
    public void perform(Job job, Consumer<Report> reports) {
        try {
            device.perform(job, reports);
        } catch (CancellationException cancelled) {
            throw cancelled;
        } catch (RuntimeException | Error error) {
            run.completeExceptionally(error);
            throw error;
        }
    }
}
