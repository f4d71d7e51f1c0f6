package dev.hone.node;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Failure;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.runner.Entry;
import dev.hone.runner.Fixture;
import dev.hone.runner.InputSet;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.stream.Stream;

/** One problem on one worker: its fixtures, its compiled candidates, and the checks and timings of those. */
final class Examination {
    static final List<InputSet> TRIAL_SETS = List.of(InputSet.RANDOM, InputSet.INTEGERS);

    /** A kernel is stopped at this multiple of the best time so far. The unscheduled one is well within it. */
    private static final int SLOWEST_FACTOR = 200;

    /** What a check may take beside the kernel itself, on a loaded machine. */
    private static final Duration LEAST_DEADLINE = Duration.ofSeconds(3);

    private static final long CHECK_NANOS_PER_BYTE = 100;

    /** The reference gives no result, so nothing can be judged. */
    static final class NoReference extends Exception {
        NoReference(String message) {
            super(message);
        }
    }

    private final Problem problem;
    private final Batches batches;
    private final Supervisor supervisor;
    private final Path directory;
    private final Map<Code, Batches.Result> compiled = new HashMap<>();
    private final Map<InputSet, Reply.Prepared> prepared = new EnumMap<>(InputSet.class);

    Examination(Problem problem, Batches batches, Supervisor supervisor) {
        this.problem = problem;
        this.batches = batches;
        this.supervisor = supervisor;
        directory = batches.workspace().newDirectory();
    }

    /** Compiles what is not compiled yet, and writes the fixtures that are missing. */
    void prepare(List<Candidate> candidates, List<InputSet> sets, Duration timeout) throws NoReference {
        Reference reference = problem.reference();
        List<Code> missing = Stream.concat(
                        Stream.of(reference.wide(), reference.plain()),
                        candidates.stream().map(Candidate::code))
                .filter(code -> !compiled.containsKey(code))
                .toList();
        compiled.putAll(batches.compile(missing, directory));
        for (InputSet set : sets) {
            if (prepared.containsKey(set)) {
                continue;
            }
            Fixture fixture = fixture(set);
            try {
                Files.createDirectories(Path.of(fixture.directory()));
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
            Request request = new Request.Prepare(
                    problem, referenceEntry(reference.wide()), referenceEntry(reference.plain()), fixture);
            Reply reply = Cores.shared(() -> supervisor.ask(request, timeout));
            if (reply instanceof Reply.Failed(Failure failure)) {
                throw new NoReference(
                        switch (failure.kind()) {
                            case WRONG -> failure.message();
                            case TIMEOUT ->
                                "the reference did not finish: " + failure.message()
                                        + "; raise `timeout` in a profile if it needs longer";
                            case COMPILE, CRASH ->
                                "the reference " + failure.kind().phrase() + ": " + failure.message();
                        });
            }
            prepared.put(set, (Reply.Prepared) reply);
        }
    }

    private Entry referenceEntry(Code code) throws NoReference {
        return switch (requireNonNull(compiled.get(code))) {
            case Batches.Built(Entry entry) -> entry;
            case Batches.Refused(Failure failure) ->
                throw new NoReference("the reference did not compile: " + failure.message());
        };
    }

    List<String> warnings() {
        return prepared.values().stream()
                .flatMap(reply -> reply.warnings().stream())
                .distinct()
                .toList();
    }

    /** How long one run may take, given the best time so far or else the unscheduled kernel's. */
    Duration deadline(OptionalDouble bestNanos, Duration timeout) {
        double plain = requireNonNull(prepared.get(InputSet.RANDOM)).plainNanos();
        long kernel = (long) Math.max(SLOWEST_FACTOR * bestNanos.orElse(plain), 3 * plain);
        Duration deadline = LEAST_DEADLINE
                .plusNanos(kernel)
                .plusNanos(CHECK_NANOS_PER_BYTE * problem.signature().bytes());
        return Collections.min(List.of(deadline, timeout));
    }

    boolean isBuilt(Candidate candidate) {
        return compiled.get(candidate.code()) instanceof Batches.Built;
    }

    /** Why a candidate is not right, if it is not. */
    Optional<Failure> check(Candidate candidate, List<InputSet> sets, Duration deadline) {
        return switch (requireNonNull(compiled.get(candidate.code()))) {
            case Batches.Refused(Failure failure) -> Optional.of(failure);
            case Batches.Built(Entry entry) -> check(fixture -> new Request.Check(fixture, entry), sets, deadline);
        };
    }

    Optional<Failure> check(Function<Fixture, Request> request, List<InputSet> sets, Duration deadline) {
        for (InputSet set : sets) {
            if (requireNonNull(prepared.get(set)).applies()
                    && Cores.shared(() -> supervisor.ask(request.apply(fixture(set)), deadline))
                            instanceof Reply.Failed(Failure failure)) {
                return Optional.of(failure);
            }
        }
        return Optional.empty();
    }

    /** Either {@link Reply.Timed} or {@link Reply.Failed}. The candidates have passed a check within the deadline. */
    Reply time(List<Candidate> candidates, Duration time, Request.Contest contest, Duration deadline) {
        List<Entry> entries = candidates.stream()
                .map(candidate -> ((Batches.Built) requireNonNull(compiled.get(candidate.code()))).entry())
                .toList();
        Request request = new Request.Time(fixture(InputSet.RANDOM), entries, time, contest);
        // Each runs about a dozen times at least, which the deadline's own margin covers unless the kernel is slow.
        Duration slowest = Duration.ofNanos(
                12 * requireNonNull(prepared.get(InputSet.RANDOM)).plainNanos());
        Duration longest = deadline.plus(slowest).plus(time.multipliedBy(8)).multipliedBy(entries.size());
        return Cores.alone(() -> supervisor.ask(request, longest));
    }

    private Fixture fixture(InputSet set) {
        return new Fixture(
                problem.signature(), set, directory.resolve(set.name()).toString());
    }

    /** About what the fixtures take on disk. */
    long bytes() {
        return 2L * prepared.size() * problem.signature().bytes();
    }

    void discard() {
        Workspace.remove(directory);
    }
}
