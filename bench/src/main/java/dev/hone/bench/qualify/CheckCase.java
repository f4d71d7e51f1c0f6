package dev.hone.bench.qualify;

import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.node.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A candidate that goes through a finalist's checks.
 *
 * @param settings as {@code --set} takes them
 * @param fault the one that it must be rejected for, if any
 */
record CheckCase(
        Part part,
        String name,
        String source,
        String settings,
        Problem problem,
        Candidate candidate,
        Optional<Failure.Kind> fault)
        implements Case {
    static final Duration TIME = Duration.ofMillis(1);
    private static final Duration TIMEOUT = Duration.ofSeconds(20);
    private static final Duration HANG_TIMEOUT = Duration.ofSeconds(4);

    @Override
    public CaseResult run(Machine machine, Function<Code, String> files) {
        List<Report> reports = new ArrayList<>();
        Duration timeout = fault.equals(Optional.of(Failure.Kind.TIMEOUT)) ? HANG_TIMEOUT : TIMEOUT;
        machine.perform(new Job.Compare(problem, List.of(candidate), TIME, timeout), reports::add);
        String evidence = "%s%n--set %s%nIts code is %s.".formatted(source, settings, files.apply(candidate.code()));
        if (reports.getFirst() instanceof Report.Unjudgeable(String reason)) {
            return CaseResult.failed(part, name, reason, evidence);
        }
        if (((Report.Finals) reports.getFirst()).trials().getFirst().outcome()
                instanceof Outcome.Rejected(Failure failure)) {
            String message = "it " + failure.kind().phrase() + ": " + failure.message();
            return fault.equals(Optional.of(failure.kind()))
                    ? CaseResult.passed(part, name, message.lines().findFirst().orElseThrow())
                    : CaseResult.failed(part, name, message, evidence);
        }
        return fault.isEmpty()
                ? CaseResult.passed(part, name, "")
                : CaseResult.failed(part, name, "its fault went unnoticed", evidence);
    }
}
