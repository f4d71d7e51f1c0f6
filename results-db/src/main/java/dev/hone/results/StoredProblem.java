package dev.hone.results;

/** A problem that has trials, and what it was last tuned as. */
public record StoredProblem(String key, Subject subject) {}
