package dev.hone.results;

import dev.hone.model.Interval;

/** A call's nanoseconds at one size, with their confidence interval. */
public record SizeTime(double nanos, Interval interval) {}
