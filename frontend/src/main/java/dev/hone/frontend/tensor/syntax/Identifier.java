package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Span;

/** One occurrence of a name. Two occurrences are never equal, so the one that declares a variable identifies it. */
public record Identifier(String name, Span span) {
    /** The name as messages quote it. */
    @Override
    public String toString() {
        return "`" + name + "`";
    }
}
