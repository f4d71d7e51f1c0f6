package dev.hone.frontend.source;

/** The characters [start, end) of a source. */
public record Span(Source source, int start, int end) {}
