package dev.hone.tuner.bundle;

import dev.hone.model.Candidate;
import dev.hone.model.Device;
import dev.hone.model.Job;
import dev.hone.model.Problem;
import dev.hone.node.KernelSource;
import dev.hone.node.bundle.Platform;
import dev.hone.tuner.tuning.TuningTask;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A bundle's table of contents. Only the code that travels with it reads it, so it has no version.
 *
 * @param id sets this bundle apart from every other
 * @param known the device whose earlier results it builds on
 * @param kernels the compiled code
 */
record BundleManifest(
        String id,
        Origin origin,
        Platform platform,
        Optional<Device> known,
        TuningTask.Options options,
        List<Payload> payloads,
        List<ProbeJob> probes,
        Map<String, KernelSource.Result> kernels) {
    static final String FILE_NAME = "bundle.json";

    /**
     * What it takes to measure a task.
     *
     * @param memoryBytes about what its checks need
     * @param candidates by their keys
     */
    record Payload(BundleTask task, Problem problem, double memoryBytes, Map<String, Candidate> candidates) {}

    /** One of the roofline's probes, with the operations or the bytes of a call. */
    record ProbeJob(String ceiling, double work, Job job) {}

    ResultRecord.Heading heading(Device device) {
        boolean same = known.equals(Optional.of(device));
        List<BundleTask> tasks = payloads.stream()
                .map(payload -> same ? payload.task() : payload.task().afresh())
                .toList();
        return new ResultRecord.Heading(id, origin, device, tasks);
    }
}
