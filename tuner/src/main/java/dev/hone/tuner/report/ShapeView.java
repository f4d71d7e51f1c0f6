package dev.hone.tuner.report;

import static dev.hone.tuner.report.Quantities.count;
import static dev.hone.tuner.report.Quantities.percent;

import dev.hone.model.Oracle;
import java.util.List;

/** The words of one shape. A list of at most one element stands for a part that may be missing. */
record ShapeView(String id, Assessment assessment) {
    record Influences(String basis, List<Bar> bars, String others) {}

    /** The width is a percentage. */
    record Bar(String name, String best, String worst, String ratio, long width) {}

    private static final int MAX_BARS = 8;

    /** A ratio of this much fills a bar, unless one is higher. */
    private static final double MIN_SCALE = 1.25;

    static String label(String shape) {
        return shape.isEmpty() ? "fixed shape" : shape.replace(",", " ");
    }

    String kernel() {
        return assessment.study().subject().kernel();
    }

    String shape() {
        return label(assessment.study().subject().shape());
    }

    List<WinnerView> winner() {
        return assessment.study().decision().stream()
                .map(decision -> new WinnerView(assessment, decision))
                .toList();
    }

    String obstacle() {
        return assessment.obstacle().orElse("");
    }

    String warningCount() {
        return warningCount(assessment.warnings());
    }

    /** "Consistency only" has a mark of its own. */
    static String warningCount(List<String> warnings) {
        long others = warnings.stream()
                .filter(warning -> !warning.startsWith(Oracle.CONSISTENCY_ONLY))
                .count();
        return others == 0 ? "" : count(others, "warning");
    }

    boolean hasTrials() {
        return !assessment.study().trials().isEmpty();
    }

    String tally() {
        long leftOut = assessment.study().leftOut();
        return count(assessment.study().trials().size(), "candidate")
                + (assessment.rejected() == 0 ? "." : ", with " + count(assessment.rejected(), "rejection") + ".")
                + (leftOut == 0
                        ? ""
                        : " Left out: " + count(leftOut, "trial") + " of another source or other settings.");
    }

    String trialData() {
        return PlotData.trials(assessment.study());
    }

    List<Influences> influences() {
        return assessment.effects().stream().map(ShapeView::influences).toList();
    }

    /** Why a model gives no estimate. Empty if it gives one, or there is none. */
    String noEstimate() {
        return assessment
                .unreliableEffects()
                .map(model -> model.trials() < ParameterEffects.MIN_TO_SCORE
                        ? "No estimate of the parameters' effects: the model needs %d trials to be validated, and there are %d."
                                .formatted(ParameterEffects.MIN_TO_SCORE, model.trials())
                        : "No estimate of the parameters' effects: a model fitted to %s predicts less than %s of the variation in trials that it had not seen."
                                .formatted(count(model.trials(), "trial"), percent(ParameterEffects.RELIABLE)))
                .orElse("");
    }

    private static Influences influences(ParameterEffects effects) {
        List<ParameterEffects.Influence> all = effects.influences();
        double scale = Math.log(Math.max(MIN_SCALE, all.getFirst().ratio()));
        return new Influences(
                "An estimate, from a model fitted to %s. It predicts %s of the variation in trials that it had not seen."
                        .formatted(
                                count(effects.trials(), "trial"),
                                percent(effects.explained().orElseThrow())),
                all.stream()
                        .limit(MAX_BARS)
                        .map(each -> new Bar(
                                each.name(),
                                each.best(),
                                each.worst(),
                                Quantities.times(each.ratio()),
                                Math.round(100 * Math.log(each.ratio()) / scale)))
                        .toList(),
                all.size() <= MAX_BARS
                        ? ""
                        : "%s: at most %s."
                                .formatted(
                                        count(all.size() - MAX_BARS, "other parameter"),
                                        Quantities.times(all.get(MAX_BARS).ratio())));
    }

    boolean hasFailures() {
        return assessment.rejected() > 0;
    }

    List<RejectionGroup> failures() {
        return RejectionGroup.all(assessment.study());
    }
}
