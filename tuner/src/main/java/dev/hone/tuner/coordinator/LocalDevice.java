package dev.hone.tuner.coordinator;

import dev.hone.model.Host;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.WorkerDevice;
import dev.hone.tuner.plan.Target;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A machine in the coordinator's own process, for a target that is resolved already. It takes any number of threads. */
public record LocalDevice(Target target, BiConsumer<Job, Consumer<Report>> machine) implements WorkerDevice {
    @Override
    public Host open(String name) {
        return new Host(target.device(), target.toolchain(), target.memoryBytes(), target.threads());
    }

    @Override
    public void perform(Job job, Consumer<Report> reports) {
        machine.accept(job, reports);
    }
}
