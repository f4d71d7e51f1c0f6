package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Wording;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.frontend.tensor.syntax.Statement;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The operations that move elements without changing them. */
final class ShapeOperations {
    private ShapeOperations() {}

    static Operand reshape(Site site, LocatedOperand term, PartialShape shape) {
        if (shape.isKnown()
                && term.shape().isKnown()
                && !shape.count().equals(term.shape().count())) {
            throw site.error("cannot reshape %s to %s: they have %d and %d elements"
                    .formatted(term, shape, term.shape().count(), shape.count()));
        }
        return move(site, term, shape, Operation.Reshape::new);
    }

    static Operand transpose(Site site, LocatedOperand term, List<Integer> permutation) {
        PartialShape shape =
                new PartialShape(permutation.stream().map(term.shape()::size).toList());
        return view(site, term, shape, permutation::indexOf);
    }

    static Operand broadcast(Site site, LocatedOperand term, int axis, Size size) {
        PartialShape shape = term.shape().inserting(axis, size);
        return term.shape().isScalar()
                ? move(site, term, shape, Operation.Splat::new)
                : view(site, term, shape, own -> own < axis ? own : own + 1);
    }

    /** Each of the operand's axes becomes one of the result's. */
    private static Operand view(Site site, LocatedOperand term, PartialShape shape, IntUnaryOperator resultAxis) {
        List<Subscript> subscripts = IntStream.range(0, term.shape().rank())
                .map(resultAxis)
                .mapToObj(Subscript::of)
                .toList();
        return move(site, term, shape, value -> new Operation.View(value, subscripts, Optional.empty()));
    }

    static Operand full(Site site, PartialShape shape, LocatedOperand value) {
        if (!value.shape().isScalar()) {
            throw new Rejection(
                    value.span(),
                    "the value of `full` must be a scalar, but this is " + value,
                    "repeat a tensor with `broadcast`");
        }
        return shape.isScalar() ? value.operand() : move(site, value, shape, Operation.Splat::new);
    }

    static Operand slice(Site site, LocatedOperand term, int axis, LocatedOperand start, Size size) {
        Size whole = term.shape().size(axis);
        if (size.isKnown() && whole.isKnown() && size.value() > whole.value()) {
            throw site.error("a slice of size %s does not fit axis %d of %s".formatted(size, axis, term));
        }
        Computed first = Adaptation.position(site.graph(), start, "`start`");
        if (leaves(start, size, whole)) {
            throw new Rejection(
                    start.span(),
                    "a slice of size %s from %s is out of range for axis %d of %s"
                            .formatted(size, constant(start).orElseThrow(), axis, term));
        }
        PartialShape shape = term.shape().replacing(axis, size);
        return move(site, term, shape, value -> new Operation.Slice(value, axis, first.value()));
    }

    static Operand concat(Site site, LocatedOperand first, LocatedOperand second, int axis) {
        if (first.shape().rank() != second.shape().rank()
                || !first.shape().without(axis).matches(second.shape().without(axis))) {
            throw site.error("cannot join %s and %s along axis %d: their other dimensions differ"
                    .formatted(first, second, axis));
        }
        PartialShape shape = joined(first.shape(), second.shape(), axis);
        return Unification.unify(
                site, AcceptedTypes.ANY, List.of(first, second), shape, parts -> join(site, parts, axis));
    }

    /** One level of a tensor literal. Its elements may be computed, and may be tensors. */
    static Operand stack(Site site, List<LocatedOperand> terms) {
        if (terms.isEmpty()) {
            throw site.error("a tensor has at least one element");
        }
        LocatedOperand first = terms.getFirst();
        for (LocatedOperand term : terms) {
            if (!term.shape().matches(first.shape())) {
                throw new Rejection(
                        term.span(),
                        "the parts of a tensor literal need equal shapes, but the first is %s and this is %s"
                                .formatted(first, term));
            }
        }
        PartialShape shape = first.shape().inserting(0, Size.of(terms.size()));
        shape.checkRank(site.span());
        if (shape.rank() > 1 && terms.stream().allMatch(term -> term.operand() instanceof Operand.Known)) {
            site.graph().budget().spend(shape.count().longValueExact());
        }
        PartialShape row = first.shape().inserting(0, Size.of(1));
        return ConstantFolding.stack(terms, shape, site.span())
                .orElseGet(() -> Unification.unify(site, AcceptedTypes.ANY, terms, shape, parts -> {
                    List<Computed> rows = parts.stream()
                            .map(part -> site.define(new Operation.Reshape(part.value()), part.element(), row))
                            .toList();
                    return join(site, rows, 0);
                }));
    }

    static Operand extract(GraphBuilder graph, LocatedOperand source, List<LocatedOperand> indices, Span span) {
        List<Value> positions = positions(graph, source, indices);
        PartialShape shape = source.shape().axes(indices.size(), source.shape().rank());
        return move(new Site(graph, "indexing", span), source, shape, value -> new Operation.Extract(value, positions));
    }

    /** A scalar part fills the whole of what the indices select. */
    static Computed insert(
            GraphBuilder graph,
            Computed target,
            Statement.Target place,
            List<LocatedOperand> indices,
            LocatedOperand part) {
        Span span = place.span();
        List<Value> positions =
                positions(graph, new LocatedOperand(target, place.variable().span()), indices);
        PartialShape shape = target.shape().axes(indices.size(), target.shape().rank());
        boolean fills = part.shape().isScalar();
        ValueType type = new ValueType(target.element(), fills ? PartialShape.SCALAR : shape);
        String demand = (fills ? "an element of " : "that part of ") + place.variable() + " is";
        Computed filled = graph.spread(Adaptation.conform(graph, part, type, demand), shape, span);
        Operation insertion = new Operation.Insert(target.value(), positions, filled.value());
        return graph.define(insertion, target.element(), target.shape(), span);
    }

    private static List<Value> positions(GraphBuilder graph, LocatedOperand source, List<LocatedOperand> indices) {
        int rank = source.shape().rank();
        if (indices.size() > rank) {
            throw new Rejection(
                    indices.get(rank).span(),
                    "too many indices: " + source + " has " + Wording.count(rank, "dimension"));
        }
        List<Value> positions = new ArrayList<>();
        for (int axis = 0; axis < indices.size(); axis++) {
            LocatedOperand index = indices.get(axis);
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
    private static boolean leaves(LocatedOperand start, Size size, Size whole) {
        return constant(start)
                .filter(first -> first < 0 || (whole.isKnown() && first > whole.value() - size.value()))
                .isPresent();
    }

    private static Optional<Long> constant(LocatedOperand position) {
        return position.operand() instanceof Operand.Known known
                        && known.elements().getFirst() instanceof Atom.Int(BigInteger value)
                ? Optional.of(value.longValue())
                : Optional.empty();
    }

    /** Halves the list, so that no element is copied more than a logarithmic number of times. */
    static Computed join(Site site, List<Computed> parts, int axis) {
        if (parts.size() == 1) {
            return parts.getFirst();
        }
        Computed first = join(site, parts.subList(0, parts.size() / 2), axis);
        Computed second = join(site, parts.subList(parts.size() / 2, parts.size()), axis);
        Operation concat = new Operation.Concat(first.value(), second.value(), axis);
        return site.define(concat, first.element(), joined(first.shape(), second.shape(), axis));
    }

    private static PartialShape joined(PartialShape first, PartialShape second, int axis) {
        return first.replacing(axis, first.size(axis).plus(second.size(axis)));
    }

    static Operand move(Site site, LocatedOperand term, PartialShape shape, Function<Value, Operation> operation) {
        return Unification.unify(site, AcceptedTypes.ANY, List.of(term), shape, operands -> {
            Computed operand = operands.getFirst();
            return site.define(operation.apply(operand.value()), operand.element(), shape);
        });
    }
}
