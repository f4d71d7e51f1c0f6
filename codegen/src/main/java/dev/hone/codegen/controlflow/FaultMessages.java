package dev.hone.codegen.controlflow;

/** What the checks at run time say, which is the same in every lowering. */
public final class FaultMessages {
    public static final String DIVISION = "integer division by zero";

    private FaultMessages() {}

    public static String slice(int axis, long size) {
        return "the slice leaves axis %d, which has size %d".formatted(axis, size);
    }

    public static String index(int axis, long size) {
        return "index out of range for axis %d, which has size %d".formatted(axis, size);
    }
}
