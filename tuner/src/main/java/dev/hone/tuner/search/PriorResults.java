package dev.hone.tuner.search;

import java.util.Map;
import java.util.OptionalDouble;

/**
 * The results of a related problem: a neighbouring shape, another device or an earlier version of the kernel. Only the
 * ratios of its scores count, and a failure has none. Its names and values need not be those of the space searched.
 */
public record PriorResults(Map<Configuration, OptionalDouble> scores) {}
