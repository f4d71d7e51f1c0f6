package dev.hone.results;

/** What a winner is chosen for. The shape is written as on the command line: {@code M=8,N=64}. */
public record Subject(String kernel, String shape, String device) {
    /** No kernel's name has a colon. The queries know a stage by this too. */
    private static final String STAGE = "stage:";

    /** What stands for the kernel where the subject is a stage, which any number of kernels may have. */
    public static String stageName(String kind, String digest) {
        return STAGE + kind + ":" + digest;
    }

    public boolean isStage() {
        return kernel.startsWith(STAGE);
    }

    @Override
    public String toString() {
        return shape.isEmpty() ? kernel : kernel + " " + shape;
    }
}
