package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.names.Wording;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.frontend.tensor.syntax.Statement;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The operations that move elements without changing them. */
final class Layout {
    private Layout() {}

    static Operand reshape(GraphBuilder graph, Site site, Term term, Shape shape) {
        if (shape.isKnown()
                && term.shape().isKnown()
                && !shape.count().equals(term.shape().count())) {
            throw new Rejection(
                    site.span(),
                    "cannot reshape %s to %s: they have %d and %d elements"
                            .formatted(term, shape, term.shape().count(), shape.count()));
        }
        return move(graph, site, term, shape, Operation.Reshape::new);
    }

    static Operand transpose(GraphBuilder graph, Site site, Term term, List<Integer> permutation) {
        Shape shape = new Shape(permutation.stream().map(term.shape()::size).toList());
        return move(graph, site, term, shape, value -> new Operation.Transpose(value, permutation));
    }

    static Operand broadcast(GraphBuilder graph, Site site, Term term, int axis, Size size) {
        return move(
                graph,
                site,
                term,
                term.shape().inserting(axis, size),
                value -> term.shape().isScalar() ? new Operation.Splat(value) : new Operation.Broadcast(value, axis));
    }

    static Operand full(GraphBuilder graph, Site site, Shape shape, Term value) {
        if (!value.shape().isScalar()) {
            throw new Rejection(
                    value.span(),
                    "the value of `full` must be a scalar, but this is " + value,
                    "repeat a tensor with `broadcast`");
        }
        return shape.isScalar() ? value.operand() : move(graph, site, value, shape, Operation.Splat::new);
    }

    static Operand slice(GraphBuilder graph, Site site, Term term, int axis, Term start, Size size) {
        Size whole = term.shape().size(axis);
        if (size.isKnown() && whole.isKnown() && size.value() > whole.value()) {
            throw new Rejection(
                    site.span(), "a slice of size %s does not fit axis %d of %s".formatted(size, axis, term));
        }
        Computed first = Adaptation.position(graph, start, "`start`");
        if (leaves(start, size, whole)) {
            throw new Rejection(
                    start.span(),
                    "a slice of size %s from %s leaves axis %d of %s"
                            .formatted(size, constant(start).orElseThrow(), axis, term));
        }
        Shape shape = term.shape().replacing(axis, size);
        return move(graph, site, term, shape, value -> new Operation.Slice(value, axis, first.value()));
    }

    static Operand concat(GraphBuilder graph, Site site, Term first, Term second, int axis) {
        if (first.shape().rank() != second.shape().rank()
                || !first.shape().without(axis).matches(second.shape().without(axis))) {
            throw new Rejection(
                    site.span(),
                    "cannot join %s and %s along axis %d: their other dimensions differ"
                            .formatted(first, second, axis));
        }
        return Unification.unify(
                graph,
                site,
                Domain.ANY,
                List.of(first, second),
                joined(first.shape(), second.shape(), axis),
                parts -> join(graph, parts, axis, site.span()));
    }

    /** One level of a tensor literal. Its elements may be computed, and may be tensors. */
    static Operand stack(GraphBuilder graph, List<Term> terms, Span span) {
        if (terms.isEmpty()) {
            throw new Rejection(span, "a tensor has at least one element");
        }
        Term first = terms.getFirst();
        for (Term term : terms) {
            if (!term.shape().matches(first.shape())) {
                throw new Rejection(
                        term.span(),
                        "the parts of a tensor literal need equal shapes, but the first is %s and this is %s"
                                .formatted(first, term));
            }
        }
        Shape shape = first.shape().inserting(0, Size.of(terms.size()));
        shape.checkRank(span);
        if (shape.rank() > 1 && terms.stream().allMatch(term -> term.operand() instanceof Operand.Known)) {
            graph.budget().spend(shape.count().longValueExact());
        }
        return Folding.stack(terms, shape, span)
                .orElseGet(() -> Unification.unify(
                        graph, new Site("a tensor literal", span), Domain.ANY, terms, shape, parts -> {
                            Shape row = first.shape().inserting(0, Size.of(1));
                            List<Computed> rows = parts.stream()
                                    .map(part -> graph.define(
                                            new Operation.Reshape(part.value()), part.element(), row, span))
                                    .toList();
                            return join(graph, rows, 0, span);
                        }));
    }

    static Operand extract(GraphBuilder graph, Term source, List<Term> indices, Span span) {
        List<Value> positions = positions(graph, source, indices);
        Shape shape = source.shape().axes(indices.size(), source.shape().rank());
        return move(graph, new Site("indexing", span), source, shape, value -> new Operation.Extract(value, positions));
    }

    /** A scalar part fills the whole of what the indices select. */
    static Computed insert(GraphBuilder graph, Computed target, Statement.Target place, List<Term> indices, Term part) {
        Span span = place.span();
        List<Value> positions =
                positions(graph, new Term(target, place.variable().span()), indices);
        Shape shape = target.shape().axes(indices.size(), target.shape().rank());
        boolean fills = part.shape().isScalar();
        ValueType type = new ValueType(target.element(), fills ? Shape.SCALAR : shape);
        String demand = (fills ? "an element of " : "that part of ") + place.variable() + " is";
        Computed filled = graph.spread(Adaptation.conform(graph, part, type, demand), shape, span);
        return graph.define(
                new Operation.Insert(target.value(), positions, filled.value()),
                target.element(),
                target.shape(),
                span);
    }

    private static List<Value> positions(GraphBuilder graph, Term source, List<Term> indices) {
        int rank = source.shape().rank();
        if (indices.size() > rank) {
            throw new Rejection(
                    indices.get(rank).span(),
                    "too many indices: " + source + " has " + Wording.count(rank, "dimension"));
        }
        List<Value> positions = new ArrayList<>();
        for (int axis = 0; axis < indices.size(); axis++) {
            Term index = indices.get(axis);
            positions.add(Adaptation.position(graph, index, "an index").value());
            if (leaves(index, Size.of(1), source.shape().size(axis))) {
                throw new Rejection(
                        index.span(),
                        "index %d is out of range for axis %d of %s"
                                .formatted(constant(index).orElseThrow(), axis, source),
                        "note: indices count up from 0");
            }
        }
        return List.copyOf(positions);
    }

    /** Whether a constant start is certain to put a range outside its axis. */
    private static boolean leaves(Term start, Size size, Size whole) {
        return constant(start)
                .filter(first -> first < 0 || (whole.isKnown() && first > whole.value() - size.value()))
                .isPresent();
    }

    private static Optional<Long> constant(Term position) {
        return position.operand() instanceof Operand.Known known
                        && known.elements().getFirst() instanceof Atom.Int(BigInteger value)
                ? Optional.of(value.longValue())
                : Optional.empty();
    }

    /** Halves the list, so that no element is copied more than a logarithmic number of times. */
    private static Computed join(GraphBuilder graph, List<Computed> parts, int axis, Span span) {
        if (parts.size() == 1) {
            return parts.getFirst();
        }
        Computed first = join(graph, parts.subList(0, parts.size() / 2), axis, span);
        Computed second = join(graph, parts.subList(parts.size() / 2, parts.size()), axis, span);
        Operation concat = new Operation.Concat(first.value(), second.value(), axis);
        return graph.define(concat, first.element(), joined(first.shape(), second.shape(), axis), span);
    }

    private static Shape joined(Shape first, Shape second, int axis) {
        return first.replacing(axis, first.size(axis).plus(second.size(axis)));
    }

    private static Operand move(
            GraphBuilder graph, Site site, Term term, Shape shape, Function<Value, Operation> operation) {
        return Unification.unify(graph, site, Domain.ANY, List.of(term), shape, operands -> {
            Computed operand = operands.getFirst();
            return graph.define(operation.apply(operand.value()), operand.element(), shape, site.span());
        });
    }
}
