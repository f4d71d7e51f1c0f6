package dev.hone.results;

/**
 * The least that one call of a kernel must do.
 *
 * @param operations 0 if it has none, or they cannot be counted
 * @param bytes of all its buffers, each counted once, but for the parts of one in place that it leaves alone
 * @param doubles whether its floats are all f64
 */
public record Workload(double operations, long bytes, boolean doubles) {}
