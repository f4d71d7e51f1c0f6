package dev.hone.tuner.report;

import dev.hone.model.Outcome;
import dev.hone.model.Usage;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import dev.hone.results.Winner;
import dev.hone.tuner.search.Configuration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** The words for one winner and its final. */
record WinnerView(Assessment assessment, Study.Final decision) {
    record Setting(String name, String value, boolean changed) {}

    /** The difference is from the winner's configuration. */
    record Finalist(
            int rank, String status, boolean isDefault, String median, String p99, String usage, String difference) {}

    /** The width is a percentage. */
    record Share(String part, long width, String roof, boolean above) {
        static Share of(Assessment.Share share) {
            return new Share(
                    Quantities.percent(share.part()),
                    Math.min(100, Math.round(100 * share.part())),
                    share.ceiling().label(),
                    isAboveRoof(share));
        }
    }

    static boolean isAboveRoof(Assessment.Share share) {
        return Math.round(100 * share.part()) > 100;
    }

    private Winner winner() {
        return decision.winner();
    }

    String time() {
        return Quantities.time(winner().measured().medianNanos());
    }

    String p99() {
        return Quantities.time(winner().measured().p99Nanos());
    }

    String interval() {
        return Quantities.interval(
                winner().interval().low(), winner().interval().high());
    }

    int ties() {
        return winner().ties().size();
    }

    String gain() {
        return assessment.gain().map(Quantities::times).orElse("–");
    }

    String gainBasis() {
        return assessment
                .defaultStatus()
                .map(status -> switch (status) {
                    case WINNER -> "the default won";
                    case TIE -> "a tie";
                    case FINALIST -> "";
                    case PASSED -> "the default was not in the final";
                    case REJECTED -> "the default failed";
                })
                .orElse("default not tried");
    }

    String whyChosen() {
        return TieBreak.explain(assessment.study(), decision).orElse("");
    }

    String command() {
        return assessment.command(winner().configuration());
    }

    /** In the unit of what bounds it, or else of whichever it has more of. */
    String rate() {
        double nanos = assessment.winnerNanos();
        Optional<Boolean> arithmetic =
                assessment.share().map(share -> share.ceiling().isArithmetic());
        return assessment
                .workload()
                .map(work -> arithmetic.isPresent()
                        ? Quantities.rate(work, nanos, arithmetic.get())
                        : Quantities.rate(work, nanos))
                .orElse("–");
    }

    List<Share> share() {
        return assessment.share().stream().map(Share::of).toList();
    }

    List<BreakdownView> breakdown() {
        return assessment.breakdown().stream()
                .map(breakdown -> new BreakdownView(breakdown, assessment.winnerNanos()))
                .toList();
    }

    String usage() {
        return usage(winner().measured());
    }

    private static String usage(Outcome.Measured measured) {
        return measured.usage().map(WinnerView::describe).orElse("");
    }

    private static String describe(Usage usage) {
        return "%s, %s shared, %s"
                .formatted(
                        Quantities.count(usage.registers(), "register"),
                        Quantities.bytes(usage.sharedBytes()),
                        usage.spilledBytes() == 0 ? "no spills" : Quantities.bytes(usage.spilledBytes()) + " spilled");
    }

    List<Setting> settings() {
        Map<String, String> defaults = assessment.study().facts().defaults();
        return winner().configuration().entrySet().stream()
                .map(entry -> new Setting(
                        entry.getKey(), entry.getValue(), !defaults.entrySet().contains(entry)))
                .toList();
    }

    boolean leavesDefault() {
        return settings().stream().anyMatch(Setting::changed);
    }

    String configuration() {
        return new Configuration(winner().configuration()).toString();
    }

    List<Finalist> finalists() {
        return IntStream.range(0, decision.finalists().size())
                .mapToObj(index -> finalist(index + 1, decision.finalists().get(index)))
                .toList();
    }

    private Finalist finalist(int rank, StoredTrial trial) {
        Outcome.Measured measured = (Outcome.Measured) trial.outcome();
        Configuration difference = new Configuration(
                new Configuration(trial.configuration()).differenceFrom(new Configuration(winner().configuration())));
        return new Finalist(
                rank,
                CandidateStatus.of(trial, assessment.study()).toString(),
                assessment.defaultTrial().map(StoredTrial::key).equals(Optional.of(trial.key())),
                Quantities.time(measured.medianNanos()),
                Quantities.time(measured.p99Nanos()),
                usage(measured),
                trial.key().equals(winner().key()) ? "" : difference.toString().replace(",", " "));
    }

    String finalData() {
        return PlotData.finalists(assessment.study(), decision);
    }

    String mlirLines() {
        return Quantities.count(decision.mlir().lines().count(), "line");
    }
}
