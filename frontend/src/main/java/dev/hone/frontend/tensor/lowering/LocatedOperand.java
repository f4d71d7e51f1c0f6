package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.Span;

/**
 * An operand with the place where it is written.
 *
 * @param defaulted whether it is a variable that became i64 or f64 only for want of an annotation
 */
record LocatedOperand(Operand operand, Span span, boolean defaulted) {
    LocatedOperand(Operand operand, Span span) {
        this(operand, span, false);
    }

    PartialShape shape() {
        return operand.shape();
    }

    String text() {
        return text(span);
    }

    /** The source text, or a stand-in if that would swamp a message. */
    static String text(Span span) {
        return span.end() - span.start() <= 30 && span.text().indexOf('\n') < 0 ? span.text() : "...";
    }

    /** Its type. */
    @Override
    public String toString() {
        return operand.describe();
    }
}
