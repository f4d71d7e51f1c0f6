package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.Span;

/** An operation in the source: what messages call it, and where it is. */
record Site(String name, Span span) {
    static Site quoting(String spelling, Span span) {
        return new Site("`" + spelling + "`", span);
    }

    @Override
    public String toString() {
        return name;
    }
}
