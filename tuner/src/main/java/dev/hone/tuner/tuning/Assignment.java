package dev.hone.tuner.tuning;

import dev.hone.model.Job;

/** A job, and the task that must hear what becomes of it. */
public record Assignment(Task task, Job job) {}
