package dev.hone.codegen.ir;

import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** How one element is computed from the loop counters. Terms refer to earlier ones, and the last is the result. */
public record Formula(List<Term> terms) {
    public sealed interface Term {
        ElementType type();
    }

    public record Load(Value source, StridedLayout layout) implements Term {
        @Override
        public ElementType type() {
            return source.type().element();
        }
    }

    /** The position itself, as a value. */
    public record Coordinate(StridedLayout layout) implements Term {
        @Override
        public ElementType type() {
            return ElementType.I64;
        }
    }

    /** In an epilogue, the product's own element. */
    public record Sum(ElementType type) implements Term {}

    public record Literal(ElementType type, Scalar value) implements Term {}

    public record Apply(ElementType type, ScalarOp function, List<Integer> operands) implements Term {}

    public ElementType type() {
        return terms.getLast().type();
    }

    public Stream<Load> loads() {
        return terms.stream().filter(Load.class::isInstance).map(Load.class::cast);
    }

    /** Roughly, the instructions that it takes. */
    public int cost() {
        return terms.stream()
                .mapToInt(term -> term instanceof Apply apply && apply.function.isCostly() ? 16 : 1)
                .sum();
    }

    /** Whether neighbours along a loop are neighbours in memory, or the same element, in everything that it loads. */
    public boolean isContiguousAlong(int loop) {
        return loads().allMatch(load -> load.layout.strides().get(loop) <= 1);
    }

    public Stream<StridedLayout> layouts() {
        return terms.stream().flatMap(term -> switch (term) {
            case Load load -> Stream.of(load.layout);
            case Coordinate coordinate -> Stream.of(coordinate.layout);
            case Literal _, Sum _, Apply _ -> Stream.empty();
        });
    }

    /** Over some of its loops, in the order given. */
    public Formula keeping(List<Integer> loops) {
        return withLayouts((_, layout) -> layout.keeping(loops));
    }

    public Formula withLayouts(BiFunction<Term, StridedLayout, StridedLayout> change) {
        return new Formula(terms.stream()
                .map(term -> switch (term) {
                    case Load load -> new Load(load.source, change.apply(term, load.layout));
                    case Coordinate coordinate -> new Coordinate(change.apply(term, coordinate.layout));
                    case Literal _, Sum _, Apply _ -> term;
                })
                .toList());
    }
}
