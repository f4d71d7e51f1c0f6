package dev.hone.tuner.bundle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import dev.hone.model.Candidate;
import dev.hone.model.Contents;
import dev.hone.model.Device;
import dev.hone.model.Job;
import dev.hone.model.Problem;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.node.KernelSource;
import dev.hone.node.bundle.Platform;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.range.CheckedSizes;
import dev.hone.tuner.tuning.TuningTask;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;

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
        List<RangePayload> ranges,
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

    /**
     * What it takes to split and check a range, whichever of its anchors' candidates win.
     *
     * @param range as on the command line, with its typical sizes
     * @param anchors their places among the payloads
     * @param problems by each exact shape that may be needed. Inputs that the first anchor is given alike are left seeded
     * @param checks by the candidates' keys
     */
    record RangePayload(
            String kernel,
            String range,
            List<Integer> anchors,
            Map<String, Problem> problems,
            Map<String, CheckedSizes> checks) {
        /** A model's weights would otherwise be in the bundle once for each size. */
        static Problem without(Problem anchor, Problem problem) {
            return merged(
                    anchor,
                    problem,
                    (shared, own) -> shared instanceof Contents.Given(Tensor first)
                                    && own instanceof Contents.Given(Tensor second)
                                    && first.type().equals(second.type())
                                    && Arrays.equals(first.bytes(), second.bytes())
                            ? new Contents.Seeded()
                            : own);
        }

        Problem problemAt(Shape size, Problem anchor) {
            return merged(
                    anchor,
                    requireNonNull(problems.get(size.toString())),
                    (shared, own) -> own instanceof Contents.Seeded ? shared : own);
        }

        /** Inputs go by name, since a buffer that a kernel never reaches within the first anchor's bounds is an input only there. */
        private static Problem merged(Problem anchor, Problem problem, BinaryOperator<Contents> choice) {
            List<String> shared = names(anchor);
            return problem.withContents(Streams.zip(
                            names(problem).stream(),
                            problem.contents().stream(),
                            (name, own) -> shared.contains(name)
                                    ? choice.apply(anchor.contents().get(shared.indexOf(name)), own)
                                    : own)
                    .toList());
        }

        private static List<String> names(Problem problem) {
            return problem.signature().having(Role::isInput).stream()
                    .map(Signature.Parameter::name)
                    .toList();
        }
    }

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
