package dev.hone.frontend.source;

/** A file's text, under the name that diagnostics give it. */
public record Source(String name, String text) {}
