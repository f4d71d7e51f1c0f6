package dev.hone.model;

import java.io.Serializable;

/** One implementation of a problem. The key covers everything that its result depends on. */
public record Candidate(String key, Code code) implements Serializable {}
