package dev.hone.frontend.source;

/** The first line of a span as a terminal can show it, and the carets that go under it. */
record Excerpt(String line, String carets) {
    // In code points. A longer line is cut to a window around the start of the span.
    private static final int WIDTH = 140;
    private static final int LEAD = 60;
    private static final String CUT = "...";

    static Excerpt of(Span span) {
        Source source = span.source();
        String text = source.text();
        int lineStart = source.lineStart(span.start());
        int lineEnd = source.lineEnd(span.start());
        int from = lineStart;
        int to = lineEnd;
        if (text.codePointCount(from, to) > WIDTH) {
            from = text.offsetByCodePoints(span.start(), -Math.min(LEAD, text.codePointCount(from, span.start())));
            to = text.offsetByCodePoints(from, Math.min(WIDTH, text.codePointCount(from, to)));
        }
        int markedEnd = Math.clamp(span.end(), span.start(), to);
        String before = (from > lineStart ? CUT : "") + printable(text.substring(from, span.start()));
        String marked = printable(text.substring(span.start(), markedEnd));
        String after = printable(text.substring(markedEnd, to)) + (to < lineEnd ? CUT : "");
        return new Excerpt(
                (before + marked + after).stripTrailing(),
                " ".repeat(width(before)) + "^".repeat(Math.max(1, width(marked))));
    }

    /** Tabs become spaces, and characters that would steer a terminal or show as nothing become U+FFFD. */
    static String printable(String text) {
        return text.replace("\t", "    ").replace('\n', ' ').replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "\uFFFD");
    }

    private static int width(String text) {
        return text.codePoints().map(Excerpt::cells).sum();
    }

    private static int cells(int codePoint) {
        if (Character.getType(codePoint) == Character.NON_SPACING_MARK) {
            return 0;
        }
        return Character.isIdeographic(codePoint) || Character.isEmojiPresentation(codePoint) ? 2 : 1;
    }
}
