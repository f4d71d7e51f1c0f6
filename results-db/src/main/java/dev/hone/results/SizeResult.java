package dev.hone.results;

import dev.hone.model.Failure;
import java.util.Map;

/**
 * What one job found of some ranged candidates at an exact shape, by their keys.
 *
 * @param times of those that passed, which were timed against each other
 */
public record SizeResult(String size, Map<String, SizeTime> times, Map<String, Failure> failures) {}
