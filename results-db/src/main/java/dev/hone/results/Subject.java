package dev.hone.results;

/** What a winner is chosen for. The shape is written as on the command line: {@code M=8,N=64}. */
public record Subject(String kernel, String shape, String device) {
    @Override
    public String toString() {
        return shape.isEmpty() ? kernel : kernel + " " + shape;
    }
}
