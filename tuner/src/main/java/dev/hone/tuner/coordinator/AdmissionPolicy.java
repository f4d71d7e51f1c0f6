package dev.hone.tuner.coordinator;

import java.time.Duration;
import java.util.OptionalInt;

/**
 * Which workers a run takes, and how it waits for them.
 *
 * @param target as {@code --target} has it
 * @param threads the most that a kernel may use, if not all of a worker's cores
 * @param open whether workers may join from elsewhere
 * @param minWorkers how many must be there before the first job
 * @param maxWait how long work may wait for a worker
 */
public record AdmissionPolicy(String target, OptionalInt threads, boolean open, int minWorkers, Duration maxWait) {}
