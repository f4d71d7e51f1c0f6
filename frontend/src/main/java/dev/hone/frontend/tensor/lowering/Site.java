package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;

/** An operation being lowered: the graph that it goes into, what messages call it, and where it is in the source. */
record Site(GraphBuilder graph, String name, Span span) {
    static Site quoting(GraphBuilder graph, String spelling, Span span) {
        return new Site(graph, "`" + spelling + "`", span);
    }

    Computed define(Operation operation, ElementType element, PartialShape shape) {
        return graph.define(operation, element, shape, span);
    }

    Rejection error(String message, String... notes) {
        return new Rejection(span, message, notes);
    }

    @Override
    public String toString() {
        return name;
    }
}
