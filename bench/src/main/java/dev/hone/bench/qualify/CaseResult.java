package dev.hone.bench.qualify;

import java.util.Locale;

/**
 * What became of one case.
 *
 * @param detail one line, for the table
 * @param evidence what it takes to debug a failure without the device
 */
record CaseResult(Part part, String name, Outcome outcome, String detail, String evidence) {
    enum Outcome {
        PASSED,
        /** The case does not apply to the target. */
        SKIPPED,
        /** The results are right, and the speed is below its target. */
        MISSED,
        FAILED,
        NOT_RUN;

        boolean isGood() {
            return this == PASSED || this == SKIPPED;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', ' ');
        }
    }

    static CaseResult passed(Part part, String name, String detail) {
        return new CaseResult(part, name, Outcome.PASSED, detail, "");
    }

    static CaseResult skipped(Part part, String name, String reason) {
        return new CaseResult(part, name, Outcome.SKIPPED, firstLine(reason), "");
    }

    static CaseResult notRun(Part part, String name, String reason) {
        return new CaseResult(part, name, Outcome.NOT_RUN, reason, "");
    }

    static CaseResult failed(Part part, String name, String message, String evidence) {
        return new CaseResult(part, name, Outcome.FAILED, firstLine(message), message + "\n" + evidence);
    }

    private static String firstLine(String text) {
        return text.lines().findFirst().orElse("");
    }
}
