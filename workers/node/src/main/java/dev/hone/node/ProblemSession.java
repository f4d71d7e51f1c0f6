package dev.hone.node;

import static dev.hone.node.Supervisor.MAX_LOAD_TIME;

import com.google.common.collect.Streams;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Library;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Usage;
import dev.hone.runner.CompiledKernel;
import dev.hone.runner.Draw;
import dev.hone.runner.Fixture;
import dev.hone.runner.GivenFiles;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** One problem on one worker: its compiled kernels, and the runner's work on those. */
final class ProblemSession {
    /** A kernel is stopped at this multiple of the best time so far. The unscheduled one is well within it. */
    private static final int SLOWEST_FACTOR = 200;

    /** What a check may take beside the kernel itself, on a loaded machine. */
    private static final Duration MIN_DEADLINE = Duration.ofSeconds(3);

    private static final long CHECK_NANOS_PER_BYTE = 100;

    /** The reference gives no result, so nothing can be judged. */
    static final class NoReference extends Exception {
        NoReference(String message) {
            super(message);
        }
    }

    private final Problem problem;
    private final boolean onGpu;
    private final KernelCache kernels;
    private final Workspace workspace;
    private final Supervisor supervisor;

    /** Those that the runner may have loaded. */
    private final Set<Code> used = new HashSet<>();

    private final Validation validation;
    private final GivenFiles given;

    /** The longest that each kernel has taken in a check that it passed. */
    private final Map<Code, Long> checkNanos = new HashMap<>();

    ProblemSession(Problem problem, Device device, KernelCache kernels, Workspace workspace, Supervisor supervisor) {
        this.problem = problem;
        onGpu = device.isAccelerator();
        this.kernels = kernels;
        this.workspace = workspace;
        this.supervisor = supervisor;
        given = GivenFiles.write(problem, workspace.newDirectory());
        validation = new Validation(problem, this);
    }

    /** Compiles what is not compiled yet, and writes the fixtures that every candidate meets. */
    void prepare(List<Candidate> candidates, Duration timeout) throws NoReference {
        kernels.compile(problem.kernelsWith(candidates));
        for (Draw draw : validation.draws().forTrials()) {
            validation.fixtures().get(draw, timeout);
        }
    }

    private KernelSource.Result compiled(Code code) {
        used.add(code);
        return kernels.get(code);
    }

    String oracleName() {
        return problem.oracle() instanceof Reference
                ? "the reference"
                : "the default configuration, which stands in for a reference,";
    }

    List<CompiledKernel> oracleEntries() throws NoReference {
        kernels.compile(problem.oracle().kernels());
        for (Code code : problem.oracle().kernels()) {
            if (compiled(code) instanceof KernelSource.Refused(Failure failure)) {
                throw new NoReference(oracleName() + " did not compile: " + failure.message());
            }
        }
        return problem.oracle().kernels().stream().map(this::entry).toList();
    }

    Validation validation() {
        return validation;
    }

    GivenFiles givenFiles() {
        return given;
    }

    Path newDirectory() {
        return workspace.newDirectory();
    }

    /** The weaknesses of the checks that some finalists have passed, and of their timings. */
    List<String> warnings(List<Candidate> finalists) {
        Stream<String> basis = problem.oracle() instanceof Reference
                ? Stream.empty()
                : Stream.of(Oracle.CONSISTENCY_ONLY
                        + ": with no `reference`, candidates were only compared with the default configuration");
        return Streams.concat(basis, validation.warnings(finalists).stream(), supervisor.warning().stream())
                .toList();
    }

    /** How long one run may take, given the best time so far or else the unscheduled kernel's. */
    Duration deadline(OptionalDouble bestNanos, Duration timeout) {
        double plain = plainNanos();
        long kernel = (long) Math.max(SLOWEST_FACTOR * bestNanos.orElse(plain), 3 * plain);
        Duration deadline = MIN_DEADLINE
                .plusNanos(kernel)
                .plusNanos(CHECK_NANOS_PER_BYTE * problem.signature().bytes());
        return Collections.min(List.of(deadline, timeout));
    }

    /** Why a candidate that was prepared did not compile or does not fit, if so. Otherwise it is ready to run. */
    Optional<Failure> refusal(Candidate candidate) {
        return load(candidate.code()) instanceof Reply.Failed(Failure failure)
                ? Optional.of(failure)
                : Optional.empty();
    }

    Optional<Usage> usage(Candidate candidate) {
        return load(candidate.code()) instanceof Reply.Loaded(Usage usage) ? Optional.of(usage) : Optional.empty();
    }

    private Reply load(Code code) {
        return compiled(code)
                .answer(entry -> entry instanceof CompiledKernel.OnGpu kernel
                        ? ask(new Request.Load(kernel), MAX_LOAD_TIME)
                        : new Reply.Ready());
    }

    boolean isOnGpu() {
        return onGpu;
    }

    Reply ask(Request request, Duration deadline) {
        return Cores.shared(() -> supervisor.ask(request, deadline));
    }

    /** Asks about a kernel, which is compiled first if need be. */
    Reply ask(Code code, Function<CompiledKernel, Request> request, Duration deadline) {

        return compiled(code).answer(entry -> ask(request.apply(entry), deadline));
    }

    Reply check(Candidate candidate, Fixture fixture, Duration deadline) {
        Reply reply = ask(candidate.code(), entry -> new Request.Check(fixture, entry), deadline);
        if (reply instanceof Reply.Passed(long nanos)) {
            checkNanos.merge(candidate.code(), nanos, Math::max);
        }
        return reply;
    }

    /** The longest that a candidate has taken in a check that it passed. */
    Duration checkTime(Candidate candidate) {
        return Duration.ofNanos(checkNanos.getOrDefault(candidate.code(), 0L));
    }

    /** Why a winner is wrong inside its library, if it is at the sizes of this problem's check. */
    Optional<Failure> checkExport(Library.Variant winner, Library.Check call, Path library, Duration timeout) {
        try {
            for (Draw draw : validation.draws().forLibrary()) {
                validation.fixtures().get(Draw.FIRST, timeout);
                Duration deadline =
                        deadline(OptionalDouble.empty(), timeout).plus(onGpu ? MAX_LOAD_TIME : Duration.ZERO);
                Function<Fixture, Reply> check = inputs -> ask(
                        new Request.CheckExport(
                                inputs, library.toString(), winner.function(), winner.argumentsOf(call)),
                        deadline);
                Optional<Validation.Fault> fault = validation
                        .fixtures()
                        .check(draw, check, timeout)
                        .flatMap(reply -> validation.judge(winner.candidate(), draw, reply));
                if (fault.isPresent()) {
                    return fault.map(Validation.Fault::failure);
                }
            }
            return Optional.empty();
        } catch (NoReference failure) {
            throw HoneException.environment(
                    "cannot check %s in the library: %s".formatted(winner.function(), failure.getMessage()));
        }
    }

    private CompiledKernel entry(Code code) {
        return ((KernelSource.Built) compiled(code)).entry();
    }

    /** Either {@link Reply.Timed} or {@link Reply.Failed}. The candidates have passed a check within the deadline. */
    Reply time(List<Candidate> candidates, Duration time, Request.TimingMode mode, Duration deadline) {
        List<CompiledKernel> entries =
                candidates.stream().map(candidate -> entry(candidate.code())).toList();
        List<Fixture> timed = validation.fixtures().existing(validation.draws().timed());
        Request request = new Request.Time(timed, entries, time, mode, problem.cache());
        // Each runs about a dozen times at least, which the deadline's own margin covers unless the kernel is slow.
        long nanos = candidates.stream()
                .mapToLong(candidate -> checkTime(candidate).toNanos())
                .reduce(plainNanos(), Math::max);
        Duration slowest = Duration.ofNanos(12 * nanos * timed.size());
        Duration longest = deadline.plus(slowest).plus(time.multipliedBy(8)).multipliedBy(entries.size());
        return onGpu ? ask(request, longest) : Cores.alone(() -> supervisor.ask(request, longest));
    }

    /** Either {@link Reply.StagesTimed} or {@link Reply.Failed}. */
    Reply timeStages(Job.TimeStages job) throws NoReference {
        prepare(List.of(job.candidate()), job.timeout());
        List<Fixture> timed = validation.fixtures().existing(validation.draws().timed());
        Request.Timers timers = new Request.Timers(job.timers(), job.time(), problem.cache());
        // The kernel has passed its checks, each call within the timeout, and runs about a dozen times on each input.
        Duration longest = deadline(OptionalDouble.empty(), job.timeout())
                .multipliedBy(12L * timed.size())
                .plus(job.time().multipliedBy(8));
        return compiled(job.candidate().code()).answer(entry -> {
            Request request = new Request.TimeStages(timed, entry, timers);
            return onGpu ? ask(request, longest) : Cores.alone(() -> supervisor.ask(request, longest));
        });
    }

    long plainNanos() {
        return validation.fixtures().plainNanos();
    }

    /** What the fixtures take on disk. */
    long bytes() {
        return given.bytes() + validation.fixtures().bytes();
    }

    int kernelCount() {
        return used.size();
    }

    /** Forgets the kernels, once the runner has let go of them. The fixtures stay. */
    void sweep() {
        used.clear();
        checkNanos.clear();
        validation.sweep();
    }

    void discard() {
        Workspace.remove(Path.of(given.directory()));
        validation.fixtures().discard();
    }
}
