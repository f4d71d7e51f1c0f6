package dev.hone.tuner.search;

import java.util.Set;
import java.util.function.Predicate;

/**
 * A condition on the user's own values.
 *
 * @param dimensions the only ones that it reads
 * @param test takes a code for each dimension
 */
public record Constraint(Set<Integer> dimensions, Predicate<int[]> test) {}
