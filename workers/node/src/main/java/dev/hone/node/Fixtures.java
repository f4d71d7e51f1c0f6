package dev.hone.node;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Failure;
import dev.hone.model.Problem;
import dev.hone.runner.Draw;
import dev.hone.runner.Fixture;
import dev.hone.runner.InputSet;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** The fixtures of one problem, each written when it is first needed. */
final class Fixtures {
    /** Past this size, a finalist's fixtures are written anew for each final. */
    private static final long KEPT_BYTES = 32L << 20;

    private static final int FEW_CORES = 8;

    private record Written(Fixture fixture, Reply.Prepared reply) {}

    private final Problem problem;
    private final ProblemSession session;
    private final Map<Draw, Written> written = new HashMap<>();
    private final Set<String> warnings = new LinkedHashSet<>();

    private boolean needsWarnings = true;

    Fixtures(Problem problem, ProblemSession session) {
        this.problem = problem;
        this.session = session;
    }

    /** Lets the first fixture be provisional too. Its probes otherwise decide whether the check is called weak. */
    void waiveWarnings() {
        needsWarnings = false;
    }

    boolean isEmpty() {
        return written.isEmpty();
    }

    /** Empty if such inputs do not apply to the problem. */
    Optional<Fixture> get(Draw draw, Duration timeout) throws ProblemSession.NoReference {
        return get(draw, false, timeout);
    }

    /** @param probed whether a failure on it must count, which it does not on a provisional one */
    Optional<Fixture> get(Draw draw, boolean probed, Duration timeout) throws ProblemSession.NoReference {
        if (probed && isProvisional(draw)) {
            remove(draw);
        }
        Written known = written.get(draw);
        if (known == null) {
            known = write(draw, probed || (draw.isFirst() && needsWarnings), timeout);
            written.put(draw, known);
            warnings.addAll(known.reply.warnings());
        }
        return known.reply.applies() ? Optional.of(known.fixture) : Optional.empty();
    }

    private boolean isProvisional(Draw draw) {
        Written known = written.get(draw);
        return known != null && known.reply.provisional();
    }

    /** Checks a kernel on a draw. A result that is wrong on a provisional fixture is checked again with the full tolerance. */
    Optional<Reply> check(Draw draw, Function<Fixture, Reply> check, Duration timeout)
            throws ProblemSession.NoReference {
        Optional<Reply> reply = get(draw, timeout).map(check);
        return isProvisional(draw) && reply.orElse(null) instanceof Reply.Wrong
                ? get(draw, true, timeout).map(check)
                : reply;
    }

    /** Those of some draws that are written, and apply. */
    List<Fixture> existing(List<Draw> draws) {
        return draws.stream()
                .map(written::get)
                .filter(each -> each != null && each.reply.applies())
                .map(Written::fixture)
                .toList();
    }

    private Written write(Draw draw, boolean probed, Duration timeout) throws ProblemSession.NoReference {
        List<Double> sizes = List.of();
        if (!draw.isFirst()) {
            get(Draw.FIRST, timeout);
            sizes = first().sizes();
        }
        String description = draw.describe(problem.signature());
        Fixture fixture = new Fixture(
                problem.signature(),
                draw.set(),
                description,
                session.newDirectory().toString());
        Reply reply = session.ask(
                new Request.Prepare(
                        problem, session.givenFiles(), session.oracleEntries(), draw, fixture, probed, sizes),
                timeout);
        if (!(reply instanceof Reply.Failed(Failure failure))) {
            return new Written(fixture, (Reply.Prepared) reply);
        }
        Workspace.remove(Path.of(fixture.directory()));
        if (draw.set() == InputSet.NOT_FINITE) {
            return new Written(fixture, Reply.Prepared.skipped(List.of(), 0));
        }
        String where = draw.set().isForTrials() ? "" : " on " + description;
        throw new ProblemSession.NoReference(
                switch (failure.kind()) {
                    case WRONG, UNSAFE -> failure.message();
                    case TIMEOUT ->
                        "%s did not finish%s: %s; raise `timeout` in a profile if it needs longer%s%s"
                                .formatted(
                                        session.oracleName(),
                                        where,
                                        failure.message(),
                                        where.isEmpty() ? "" : ", or set buffers.NAME.range",
                                        coresHint());
                    case COMPILE, UNFIT, CRASH, LOST ->
                        session.oracleName() + " " + failure.kind().phrase() + where + ": " + failure.message();
                });
    }

    /** A scheduler often gives a job with one GPU a single core. */
    private String coresHint() {
        int cores = Runtime.getRuntime().availableProcessors();
        return session.isOnGpu() && cores < FEW_CORES
                ? ". It runs on the GPU's host, where more cores than this process's %d would speed it up"
                        .formatted(cores)
                : "";
    }

    private Reply.Prepared first() {
        return requireNonNull(written.get(Draw.FIRST)).reply;
    }

    /** How long the unscheduled kernel takes. */
    long plainNanos() {
        return first().plainNanos();
    }

    List<String> warnings() {
        return List.copyOf(warnings);
    }

    /** What they take on disk. */
    long bytes() {
        return written.values().stream().mapToLong(each -> each.reply.bytes()).sum();
    }

    /** Says that a fixture has served for now. The export needs the fresh inputs again, so those stay if they are small. */
    void release(Draw draw) {
        Written each = written.get(draw);
        long limit = Math.max(
                KEPT_BYTES, draw.set() == InputSet.FRESH ? problem.signature().bytes() / 4 : 0);
        if (!draw.set().isForTrials() && bytes() > limit && each != null && each.reply.applies()) {
            remove(draw);
        }
    }

    private void remove(Draw draw) {
        Workspace.remove(Path.of(requireNonNull(written.remove(draw)).fixture.directory()));
    }

    void discard() {
        written.values().forEach(each -> Workspace.remove(Path.of(each.fixture.directory())));
        written.clear();
    }
}
