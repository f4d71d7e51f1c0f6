package dev.hone.model;

/** A confidence interval of at least 95%. */
public record Interval(double low, double high) {
    public Interval including(double value) {
        return new Interval(Math.min(low, value), Math.max(high, value));
    }
}
