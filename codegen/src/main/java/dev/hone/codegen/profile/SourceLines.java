package dev.hone.codegen.profile;

import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.stream.IntStream;

/** Finds the lines of many spans. {@link Span#line} reads the source from its start each time. */
final class SourceLines {
    private final IdentityHashMap<Source, int[]> lineBreaks = new IdentityHashMap<>();

    /** All that it covers, counted from 1. */
    IntStream of(Span span) {
        return span.equals(Span.NOWHERE)
                ? IntStream.empty()
                : IntStream.rangeClosed(
                        line(span.source(), span.start()), line(span.source(), Math.max(span.start(), span.end() - 1)));
    }

    private int line(Source source, int offset) {
        int[] breaks = lineBreaks.computeIfAbsent(
                source,
                _ -> IntStream.range(0, source.text().length())
                        .filter(index -> source.text().charAt(index) == '\n')
                        .toArray());
        int found = Arrays.binarySearch(breaks, offset);
        return 1 + (found >= 0 ? found : -found - 1);
    }
}
