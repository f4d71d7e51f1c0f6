package dev.hone.results;

import java.util.regex.Pattern;

/** What a winner is chosen for. The shape is written as on the command line: {@code M=8,N=64}. */
public record Subject(String kernel, String shape, String device) {
    /** No kernel's name has a colon. The queries know a stage by this too. */
    private static final String STAGE = "stage:";

    private static final Pattern RANGE = Pattern.compile("\\d-\\d");

    /** What stands for the kernel where the subject is a stage, which any number of kernels may have. */
    public static String stageName(String kind, String digest) {
        return STAGE + kind + ":" + digest;
    }

    /** Whether it is where code for a range is tuned, as in {@code T=7-128@32}. The queries know an anchor by its sign too. */
    public boolean isAnchor() {
        return shape.contains("@");
    }

    /** Whether it is a whole range, whose winner is made of its anchors'. */
    public boolean isRange() {
        return !isAnchor() && RANGE.matcher(shape).find();
    }

    /** Whether its winner only leads to another subject's, and has no standing of its own. */
    public boolean isIntermediate() {
        return isStage() || isAnchor();
    }

    public boolean isStage() {
        return kernel.startsWith(STAGE);
    }

    @Override
    public String toString() {
        return shape.isEmpty() ? kernel : kernel + " " + shape;
    }
}
