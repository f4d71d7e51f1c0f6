package dev.hone.node.cluster;

import dev.hone.model.Contents;
import dev.hone.model.Job;
import dev.hone.model.Library;
import dev.hone.model.Problem;
import dev.hone.model.Tensor;
import dev.hone.node.WorkerRequest;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Leaves the input files out of a lease whose problem is the last one's. Each end of a link has its own. */
final class LeaseDeduplication {
    /** A message is one array on its way, which Java limits to twice this. */
    static final long MAX_BYTES = 1L << 30;

    private @Nullable Problem last;

    WorkerRequest shorten(WorkerRequest request) {
        return replace(request, problem -> {
            boolean known = last != null && last.key().equals(problem.key());
            last = problem;
            return known ? problem.withContents(List.of()) : problem;
        });
    }

    WorkerRequest restore(WorkerRequest request) {
        return replace(request, problem -> {
            if (last == null || !last.key().equals(problem.key())) {
                last = problem;
            }
            return last;
        });
    }

    private static WorkerRequest replace(WorkerRequest request, UnaryOperator<Problem> change) {
        return switch (request) {
            case WorkerRequest.Lease(long id, Job.Measure job) ->
                new WorkerRequest.Lease(
                        id,
                        new Job.Measure(
                                change.apply(job.problem()),
                                job.candidates(),
                                job.baseline(),
                                job.time(),
                                job.timeout()));
            case WorkerRequest.Lease(long id, Job.Compare job) ->
                new WorkerRequest.Lease(
                        id,
                        new Job.Compare(
                                change.apply(job.problem()), job.finalists(), job.checks(), job.time(), job.timeout()));
            case WorkerRequest.Lease(long id, Job.TimeStages job) ->
                new WorkerRequest.Lease(
                        id,
                        new Job.TimeStages(
                                change.apply(job.problem()), job.candidate(), job.timers(), job.time(), job.timeout()));
            default -> request;
        };
    }

    /** The size of a job's input files. */
    static long bytes(Job job) {
        Stream<Problem> problems = switch (job) {
            case Job.Measure measure -> Stream.of(measure.problem());
            case Job.Compare compare -> Stream.of(compare.problem());
            case Job.Compile _ -> Stream.empty();
            case Job.TimeStages profile -> Stream.of(profile.problem());
            case Job.Link link ->
                link.library().variants().stream()
                        .flatMap(variant -> variant.checks().stream())
                        .map(Library.Check::problem);
        };
        return problems.flatMap(problem -> problem.contents().stream())
                .mapToLong(contents -> contents instanceof Contents.Given(Tensor tensor)
                        ? tensor.type().bytes()
                        : 0)
                .sum();
    }
}
