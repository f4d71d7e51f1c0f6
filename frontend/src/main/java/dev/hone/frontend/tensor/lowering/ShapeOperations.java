package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Wording;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.frontend.tensor.syntax.Statement;
import dev.hone.model.Extent;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The operations that move elements without changing them. */
final class ShapeOperations {
    private ShapeOperations() {}

    static Operand reshape(Site site, LocatedOperand term, PartialShape shape) {
        PartialShape from = term.shape();
        if (shape.isKnown() && from.isKnown()) {
            from.checkComplexity(site.span());
            shape.checkComplexity(site.span());
            from.merged().mismatch(shape.merged()).ifPresent(where -> {
                throw site.error("cannot reshape %s to %s: they have %s and %s elements"
                                .formatted(term, shape, count(from), count(shape)))
                        .withNotes(where.notes());
            });
        }
        return move(site, term, shape, Operation.Reshape::new);
    }

    private static String count(PartialShape shape) {
        return shape.isFixed() ? shape.maxCount().toString() : shape.merged().toString();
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
        size.excess(whole).ifPresent(where -> {
            throw site.error("a slice of size %s does not fit axis %d of %s".formatted(size, axis, term))
                    .withNotes(where.notes());
        });
        Computed first = Adaptation.position(site.graph(), start, "`start`");
        outside(start, size, whole).ifPresent(found -> {
            throw new Rejection(
                            start.span(),
                            "a slice of size %s from %s is out of range for axis %d of %s"
                                    .formatted(size, found.value(), axis, term))
                    .withNotes(found.where().notes());
        });
        PartialShape shape = term.shape().replacing(axis, size);
        return move(site, term, shape, value -> new Operation.Slice(value, axis, first.value()));
    }

    static Operand concat(Site site, LocatedOperand first, LocatedOperand second, int axis) {
        if (first.shape().rank() != second.shape().rank()
                || !first.shape().without(axis).matches(second.shape().without(axis))) {
            throw site.error("cannot join %s and %s along axis %d: their other dimensions differ"
                            .formatted(first, second, axis))
                    .withNotes(
                            first.shape().rank() == second.shape().rank()
                                    ? first.shape()
                                            .without(axis)
                                            .mismatchNotes(second.shape().without(axis))
                                    : List.of());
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
                                        .formatted(first, term))
                        .withNotes(first.shape().mismatchNotes(term.shape()));
            }
        }
        PartialShape shape = first.shape().inserting(0, Size.of(terms.size()));
        shape.checkRank(site.span());
        if (shape.rank() > 1 && terms.stream().allMatch(term -> term.operand() instanceof Operand.Valued)) {
            site.graph().budget().spend(shape.maxCount().longValueExact());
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
            checkIndices(source, index, axis);
        }
        return List.copyOf(positions);
    }

    /** Refuses constant indices that are out of range. */
    static void checkIndices(LocatedOperand source, LocatedOperand indices, int axis) {
        outside(indices, Size.of(1), source.shape().size(axis)).ifPresent(found -> {
            throw new Rejection(
                            indices.span(),
                            "index %s is out of range for axis %d of %s".formatted(found.value(), axis, source),
                            "note: indices count up from 0")
                    .withNotes(found.where().notes());
        });
    }

    /** A constant start that puts a range outside its axis. The call checks any that this misses. */
    private static Optional<SizeFormula.Taken> outside(LocatedOperand starts, Size size, Size whole) {
        if (!(starts.operand() instanceof Operand.Valued constant)) {
            return Optional.empty();
        }
        Extent last = whole.isKnown() ? whole.value().minus(size.value()) : Extent.of(Long.MAX_VALUE);
        return constant.formulas().stream()
                .filter(start -> start.extent()
                        .filter(first -> first.min() >= 0 && Counterexample.isProvenAtMost(first, last))
                        .isEmpty())
                .flatMap(start -> Counterexample.search(
                        Stream.concat(start.symbols(), last.symbols()),
                        at -> start.at(at) instanceof Atom.Int(BigInteger first)
                                && (first.signum() < 0 || first.longValue() > last.at(at)))
                        .map(where ->
                                new SizeFormula.Taken(start.at(where.sizes().orElseThrow()), where))
                        .stream())
                .findFirst();
    }

    /** Halves the list, so that no element is copied more than a logarithmic number of times. */
    static Computed join(Site site, List<Computed> parts, int axis) {
        if (parts.size() == 1) {
            return parts.getFirst();
        }
        Computed first = join(site, parts.subList(0, parts.size() / 2), axis);
        Computed second = join(site, parts.subList(parts.size() / 2, parts.size()), axis);
        PartialShape alike = first.shape().replacing(axis, second.shape().size(axis));
        Operation concat = new Operation.Concat(
                first.value(), site.graph().restate(second, alike, site.span()).value(), axis);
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
