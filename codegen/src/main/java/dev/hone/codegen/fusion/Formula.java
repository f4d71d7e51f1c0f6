package dev.hone.codegen.fusion;

import dev.hone.frontend.graph.Pointwise;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.stream.Stream;

/** How one element is computed from the loop counters. Terms refer to earlier ones, and the last is the result. */
public record Formula(List<Term> terms) {
    public sealed interface Term {
        ElementType type();
    }

    public record Load(Value source, Layout layout) implements Term {
        @Override
        public ElementType type() {
            return source.type().element();
        }
    }

    /** The position itself, as a value. */
    public record Coordinate(Layout layout) implements Term {
        @Override
        public ElementType type() {
            return ElementType.I64;
        }
    }

    public record Literal(ElementType type, Scalar value) implements Term {}

    public record Apply(ElementType type, Pointwise function, List<Integer> operands) implements Term {}

    public ElementType type() {
        return terms.getLast().type();
    }

    Stream<Value> sources() {
        return terms.stream().flatMap(term -> term instanceof Load load ? Stream.of(load.source) : Stream.empty());
    }

    Stream<Layout> layouts() {
        return terms.stream().flatMap(term -> switch (term) {
            case Load load -> Stream.of(load.layout);
            case Coordinate coordinate -> Stream.of(coordinate.layout);
            case Literal _, Apply _ -> Stream.empty();
        });
    }

    Formula keeping(List<Integer> loops) {
        return new Formula(terms.stream()
                .map(term -> switch (term) {
                    case Load load -> new Load(load.source, load.layout.keeping(loops));
                    case Coordinate coordinate -> new Coordinate(coordinate.layout.keeping(loops));
                    case Literal _, Apply _ -> term;
                })
                .toList());
    }
}
