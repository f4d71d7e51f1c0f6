package dev.hone.runner;

import java.io.Serializable;

/** A compiled kernel in a shared library. */
public record Entry(String library, String symbol, long scratchBytes) implements Serializable {}
