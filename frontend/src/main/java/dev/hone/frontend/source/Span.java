package dev.hone.frontend.source;

/** The characters [start, end) of a source. */
public record Span(Source source, int start, int end) {
    /** For generated steps at which nothing is ever reported. */
    public static final Span NOWHERE = new Span(new Source("", ""), 0, 0);

    /** The character at a line and column, both counted from 1, or the nearest position that exists. */
    public static Span at(Source source, int line, int column) {
        String text = source.text();
        int lineStart = 0;
        for (int current = 1; current < line && source.lineEnd(lineStart) < text.length(); current++) {
            lineStart = source.lineEnd(lineStart) + 1;
        }
        int lineEnd = source.lineEnd(lineStart);
        int start =
                text.offsetByCodePoints(lineStart, Math.clamp(column - 1L, 0, text.codePointCount(lineStart, lineEnd)));
        return new Span(source, start, start < lineEnd ? text.offsetByCodePoints(start, 1) : start);
    }

    /** Counted from 1. */
    public int line() {
        return (int) source.text().chars().limit(start).filter(c -> c == '\n').count() + 1;
    }

    /** Counted from 1, in code points. */
    public int column() {
        return source.text().codePointCount(source.lineStart(start), start) + 1;
    }

    public String text() {
        return source.text().substring(start, end);
    }

    /** From the start of this span to the end of a later one. */
    public Span through(Span last) {
        return new Span(source, start, last.end);
    }

    /** As {@code file:line:column}. */
    @Override
    public String toString() {
        return source.name() + ":" + line() + ":" + column();
    }
}
