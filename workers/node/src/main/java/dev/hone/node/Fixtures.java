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

/** The fixtures of one problem, each written when it is first needed. */
final class Fixtures {
    /** Past about this size, the fixtures of edge cases are written anew for each final. */
    private static final long KEPT_BYTES = 256L << 20;

    private static final int FEW_CORES = 8;

    private record Written(Fixture fixture, Reply.Prepared reply) {}

    private final Problem problem;
    private final ProblemSession session;
    private final Map<Draw, Written> written = new HashMap<>();
    private final Set<String> warnings = new LinkedHashSet<>();

    Fixtures(Problem problem, ProblemSession session) {
        this.problem = problem;
        this.session = session;
    }

    boolean isEmpty() {
        return written.isEmpty();
    }

    /** Empty if such inputs do not apply to the problem. */
    Optional<Fixture> get(Draw draw, Duration timeout) throws ProblemSession.NoReference {
        Written known = written.get(draw);
        if (known == null) {
            known = write(draw, timeout);
            written.put(draw, known);
            warnings.addAll(known.reply.warnings());
        }
        return known.reply.applies() ? Optional.of(known.fixture) : Optional.empty();
    }

    /** Those of some draws that are written, and apply. */
    List<Fixture> existing(List<Draw> draws) {
        return draws.stream()
                .map(written::get)
                .filter(each -> each != null && each.reply.applies())
                .map(Written::fixture)
                .toList();
    }

    private Written write(Draw draw, Duration timeout) throws ProblemSession.NoReference {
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
        Reply reply = session.ask(new Request.Prepare(problem, session.oracleEntries(), draw, fixture, sizes), timeout);
        if (!(reply instanceof Reply.Failed(Failure failure))) {
            return new Written(fixture, (Reply.Prepared) reply);
        }
        Workspace.remove(Path.of(fixture.directory()));
        if (draw.set() == InputSet.NOT_FINITE) {
            return new Written(fixture, new Reply.Prepared(false, List.of(), 0, List.of()));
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

    /** About what they take on disk. */
    long bytes() {
        return 2
                * written.values().stream().filter(each -> each.reply.applies()).count()
                * problem.signature().bytes();
    }

    /** Says that a fixture has served for now. */
    void release(Draw draw) {
        Written each = written.get(draw);
        if (draw.set().isEdgeCase() && bytes() > KEPT_BYTES && each != null && each.reply.applies()) {
            written.remove(draw);
            Workspace.remove(Path.of(each.fixture.directory()));
        }
    }

    void discard() {
        written.values().forEach(each -> Workspace.remove(Path.of(each.fixture.directory())));
        written.clear();
    }
}
